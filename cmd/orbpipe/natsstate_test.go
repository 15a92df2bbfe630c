package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	totalStage  = "query 'select istream(sum(n) as total) from input'"
	totalWorker = "orbpipe source $N/d --group g --ack-wait 1s --once then " + totalStage + " then sink "
)

// sendNumbers sends a message for each number, which is also its time.
func (r *rig) sendNumbers(numbers ...int) {
	r.t.Helper()
	line := "orbpipe sink $N/d"
	for _, n := range numbers {
		r.write(fmt.Sprintf("%d.csv", n), fmt.Sprintf("ts,n\n%d,%[1]d\n", n))
		line += fmt.Sprintf(" %d.csv", n)
	}
	r.run(0, line)
}

func (r *rig) purge(name, subjects string) {
	r.t.Helper()
	stream, err := r.api.Stream(r.t.Context(), name)
	r.must(err)
	r.must(stream.Purge(r.t.Context(), jetstream.WithPurgeSubject(subjects)))
}

func (r *rig) gives(line, want string) {
	r.t.Helper()
	if got := r.run(0, line); got != want {
		r.t.Errorf("%s\ngives\n%s\nwant\n%s", line, got, want)
	}
}

func TestNATSStateOutlivesWorkersAndMessages(t *testing.T) {
	r := oneServer(t)
	header, passes := crowd(t, 2)
	const od = "od --stations testdata/examples/stations.csv --method ekf --residuals "
	const window = "window --rows 2 --partition object_id"
	for i, pass := range passes[:4] {
		r.write(fmt.Sprintf("in/%d.csv", i), header+pass)
	}
	for _, files := range []string{"in/[01].csv", "in/[23].csv"} {
		r.run(0, "orbpipe source "+files+" then sink $N/d --key object_id --partitions 3")
		r.gives("orbpipe source $N/d --group od --once then "+od+"shared.csv then sink $N/o", "")
		r.gives("orbpipe source $N/d --group w --once then "+window+" then sink rows.csv --append", "")
		r.purge("d", "orbpipe.d.>")
	}
	r.sameRows(r.rows("o"), r.run(0, "orbpipe source in then "+od+"local.csv then sink"), 7)
	r.sameRows(r.run(0, "cat shared.csv"), r.run(0, "cat local.csv"), 100)
	r.sameRows(r.run(0, "cat rows.csv"), r.run(0, "orbpipe source in then "+window+" then sink"), 100)
}

// Each worker is killed or halted in the midst of a backlog. A halted one wakes once others have its partitions.
func TestNATSKilledAndHaltedWorkersLoseNoState(t *testing.T) {
	r := oneServer(t)
	for i := range 150 {
		r.write(fmt.Sprintf("in/%03d.csv", i), fmt.Sprintf("ts,k\n%d,a\n%[1]d,d\n", i))
	}
	const window = "window --rows 40 --partition k"
	const worker = "source $N/d --group g --ack-wait 1s --once then " + window + " then sink $N/o"
	r.run(0, "orbpipe source in then sink $N/d --key k --partitions 2")
	busy := func() *process {
		p := r.start(worker)
		until(t, "the worker is busy", func() bool { return strings.Contains(p.text(), "done") || r.isDrained("d", 2) })
		return p
	}
	busy().kill()
	busy().kill()
	halted := busy()
	r.must(halted.command.Process.Signal(syscall.SIGSTOP))
	last := busy()
	r.must(halted.command.Process.Signal(syscall.SIGCONT))
	last.end(false, 0)
	halted.end(false, 0)
	r.sameRows(r.rows("o"), r.run(0, "orbpipe source in then "+window+" then sink"), 400)
}

// Missing permissions stop a worker after its writers' commit, and after its checkpoint.
func TestNATSGivesResultsOnceWhereverAWorkerStops(t *testing.T) {
	t.Parallel()
	users := []*server.User{{Username: "all", Password: "p"}}
	for name, denied := range map[string]string{"save": "$KV.*.*.*.head", "ack": "$JS.ACK.>", "kv": "$KV.>"} {
		rights := &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{denied}}}
		users = append(users, &server.User{Username: name, Password: "p", Permissions: rights})
	}
	r := newRig(t, []*server.Server{startServer(t, &server.Options{Users: users})}, nats.UserInfo("all", "p"))
	r.url = strings.Replace(r.url, "//", "//all:p@", 1)
	const worker = totalWorker + "$N/o"
	r.sendNumbers(1)
	r.prints(1, "N=${N/all/kv}; "+worker, "must be allowed to publish on $KV.orbpipe-d.>")
	r.run(0, worker)
	r.sendNumbers(2, 4)
	r.prints(1, "N=${N/all/save}; "+worker, "cannot save the state")
	r.gives("orbpipe source $N/o --once then sink", "ts,total\n1,1\n2,3\n")
	r.prints(1, "N=${N/all/ack}; "+worker, "cannot acknowledge")
	r.run(0, worker)
	r.gives("orbpipe source $N/o --once then sink", "ts,total\n1,1\n2,3\n4,7\n")
}

func TestNATSUndoesAMessageThatFails(t *testing.T) {
	r := oneServer(t)
	r.sendNumbers(1)
	r.write("bad.csv", "ts,n\n2,100\n3,100\n4,many\n")
	r.run(0, "orbpipe sink $N/d bad.csv")
	r.sendNumbers(2)
	r.prints(3, totalWorker+"2>log", "ts,total\n1,1\n2,3\n")

	// Here it is the last writer that refuses, after the stages have taken the message.
	r.sendNumbers(4)
	r.prints(3, totalWorker+"$N/o --key absent", "the message is set aside")
	r.sendNumbers(8)
	r.gives(totalWorker, "ts,total\n8,11\n")
}

func TestNATSSetsAsideATimeFarAhead(t *testing.T) {
	r := oneServer(t)
	r.sendNumbers(1)
	r.run(0, totalWorker)
	r.sendNumbers(2_000_000_000)
	r.run(0, `printf 'ts,n\n#time 2000000000\n' | orbpipe sink $N/d`)
	r.sendNumbers(2, 40_000_000)
	r.prints(3, totalWorker, "d/2:2", "d/3: ", "allow it with --max-gap", "ts,total\n2,3\n")
	r.sendNumbers(50_000_000)
	r.gives(strings.Replace(totalWorker, "--once", "--once --max-gap 1000d", 1), "ts,total\n50000000,50000003\n")
}

func TestNATSRefusesAChangedChainUntilItStartsAfresh(t *testing.T) {
	r := oneServer(t)
	r.sendNumbers(1, 2)
	r.gives(totalWorker, "ts,total\n1,1\n2,3\n")
	r.sendNumbers(4)
	changed := strings.Replace(totalWorker, "sum(n)", "count(*)", 1)
	for _, line := range []string{changed, "orbpipe source $N/d --group g --once"} {
		r.prints(2, line, "another chain", "nats stream purge KV_orbpipe-d --subject '$KV.orbpipe-d.g.>'")
	}
	r.purge("KV_orbpipe-d", "$KV.orbpipe-d.g.>")
	r.prints(0, changed+"2>log", "ts,total\n4,3\n")
	r.prints(0, "cat log", "rebuilding it from d/1 on")

	// The state goes with its group, and with its stream.
	r.must(r.api.DeleteConsumer(t.Context(), "d", "g-0"))
	r.gives(totalWorker, "ts,total\n1,1\n2,3\n4,7\n")
	r.must(r.api.DeleteStream(t.Context(), "d"))
	r.sendNumbers(8)
	r.gives(totalWorker, "ts,total\n8,8\n")
}

func TestNATSRebuildsStateWithoutWritingAgain(t *testing.T) {
	r := oneServer(t)
	const worker = "orbpipe source $N/d --group g --once then tee side.csv then " + totalStage + " then sink all.csv --append"
	for _, n := range []int{1, 2, 4} {
		r.sendNumbers(n)
		r.run(0, worker)
		r.purge("KV_orbpipe-d", "$KV.orbpipe-d.g.>")
	}
	r.gives("cat side.csv all.csv", "ts,n\n1,1\n2,2\n4,4\nts,total\n1,1\n2,3\n4,7\n")
}

// A release's group has finished the first file, and has no state.
func TestNATSRebuildsTheStateOfAReleasedGroup(t *testing.T) {
	forEachRelease(t, "nats", func(f fixture) {
		f.run("mkdir store && tar -xzf store.tar.gz -C store")
		r := newRig(f.T, []*server.Server{startServer(f.T, &server.Options{StoreDir: f.path("store")})})
		r.folder = f.folder
		const window = " then window --rows 1 --partition station,tracklet_id then sink"
		got := r.run(0, "orbpipe source $N/detections --group archive --once"+window+" 2>log")
		earlier := r.run(0, "orbpipe source first.csv"+window+" | sed 1d")
		r.sameRows(got+earlier, r.run(0, "orbpipe source first.csv in/second.csv"+window), 40)
	})
}

func TestNATSDrainsAGroupOnce(t *testing.T) {
	r := oneServer(t)
	const window = " then window --range 10s then sink"
	const worker = "orbpipe source $N/d --group g --once --drain" + window + " $N/o"
	r.sendNumbers(1, 2)
	r.run(0, strings.Replace(worker, " --drain", "", 1))
	r.purge("d", "orbpipe.d.>")
	r.prints(3, strings.Replace(worker, "$N/o", "$N/keyed --key absent", 1), "the message is set aside")
	r.run(0, worker+" & "+worker+" && wait $! && "+worker)
	want := r.run(0, "orbpipe source 1.csv 2.csv"+window)
	r.gives("orbpipe source $N/o --once then sink", want)

	// The group goes on with empty windows, and other readers see only rows.
	r.sendNumbers(3)
	r.run(0, worker)
	r.gives("orbpipe source $N/o --once then sink", want+r.run(0, "orbpipe source 3.csv"+window+" | sed 1d"))
	r.gives("orbpipe source $N/d --once then sink", "ts,n\n3,3\n")
	r.prints(2, "orbpipe source $N/d --group g --drain"+window, "--drain goes with --group and --once")
}
