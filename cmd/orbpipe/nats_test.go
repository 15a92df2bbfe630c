package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const iodWorker = "orbpipe source $N/d --group g --once then " + iodStage + " then sink $N/o"

func TestNATSCutsAChainAnywhere(t *testing.T) {
	r := oneServer(t)
	header, passes := crowd(t, 12)
	r.write("all.csv", header+strings.Join(passes, ""))
	r.write("odd.csv", "ts,name,code\n1,\"#end x\",00010\n2,\"a,\"\"b\"\"\nc\",\n")
	for i, chain := range [][2]string{
		{"source all.csv", "window --range 10s"},
		{"source all.csv", iodStage},
		{"source testdata/examples/envisat.csv then window --rows 3", "filter 'snr > 50'"},
		{"source odd.csv", "filter 'ts > 0'"},
	} {
		want := r.run(0, fmt.Sprintf("orbpipe %s then %s then sink", chain[0], chain[1]))
		got := r.run(0, fmt.Sprintf("orbpipe %s then sink $N/s%d && orbpipe source $N/s%[2]d --once then %s then sink", chain[0], i, chain[1]))
		if got != want || strings.Count(want, "\n") < 3 {
			t.Errorf("%q gives\n%.1000s\nand locally\n%.1000s", chain, got, want)
		}
	}
}

func TestNATSKeepsTrackletsWhole(t *testing.T) {
	r := oneServer(t)
	header, passes := crowd(t, 40)
	// One tracklet names its object only after some rows.
	text := strings.Replace(header+strings.Join(passes, ""), ",71-0\n", ",\n", 5)
	r.write("all.csv", text)
	r.run(0, "orbpipe source all.csv then sink $N/d --key object_id --partitions 3")
	if stored := r.info("d").State.Msgs; stored < 6 {
		t.Errorf("only %d messages test the cuts", stored)
	}
	r.run(0, iodWorker+" & "+iodWorker+" && wait $!")
	r.sameRows(r.rows("o"), r.run(0, "orbpipe source all.csv then "+iodStage), 400)
}

func TestNATSKeepsATrackletWholeInAnyLetterCase(t *testing.T) {
	r := oneServer(t)
	r.run(0, `awk -F, -v OFS=, 'NR > 1 && NR % 2 { $3 = tolower($3) } 1' testdata/examples/two-objects.csv > mixed.csv`)
	r.prints(0, "cat mixed.csv", ",tira,", ",TIRA,")
	r.run(0, "orbpipe source mixed.csv then sink $N/d --key station,tracklet_id && "+iodWorker)
	r.sameRows(r.rows("o"), r.run(0, "orbpipe source mixed.csv then "+iodStage), 10)
}

func TestNATSGivesNoOrbitOfPartOfATracklet(t *testing.T) {
	r := oneServer(t)
	header, passes := crowd(t, 40)
	r.write("all.csv", header+strings.Join(passes, ""))
	r.run(0, "orbpipe sink $N/loose --loose all.csv && orbpipe source $N/loose --group g --once then filter 'range > 0' then sink $N/d")
	r.prints(2, iodWorker, "may hold only parts of tracklets")
	r.sameRows(r.run(0, "orbpipe source $N/d --once then "+iodStage+" then sink"), r.run(0, "orbpipe source all.csv then "+iodStage), 400)
}

func TestNATSCarriesATrackletOverTheMessageLimit(t *testing.T) {
	r := oneServer(t)
	r.run(0, `awk '{ printf "%s,%s\n", $0, NR == 1 ? "note" : sprintf("%04000d", NR) }' testdata/examples/envisat.csv > wide.csv`)
	r.run(0, "for i in 1 2; do orbpipe source wide.csv then sink $N/d --key tracklet_id --partitions 2; done")
	pieces, err := r.api.Stream(t.Context(), "d")
	r.must(err)
	piece, err := pieces.GetLastMsgForSubject(t.Context(), "orbpipe.d.pieces.>")
	r.must(err)
	iod := iodStage + " --station TIRA"
	r.run(0, "orbpipe source $N/d --group g --once then "+iod+" then sink $N/o")
	r.sameRows(r.rows("o"), r.run(0, "orbpipe source wide.csv then "+iod), 1)

	r.must(pieces.DeleteMsg(t.Context(), piece.Sequence))
	r.prints(3, "orbpipe source $N/d --group h --once then "+iod, "is not in the stream; the message is set aside")
}

func TestNATSIdsKnowARerunFromEqualRows(t *testing.T) {
	r := oneServer(t)
	rows := strings.Repeat("1,same\n", 50_000) // several messages, all alike
	r.write("a.csv", "n,text\n"+rows)
	r.write("b.csv", "n,text\n"+rows)
	r.prints(0, "orbpipe source a.csv then sink $N/s")
	r.prints(0, "orbpipe source a.csv b.csv then sink $N/s", "already had 4 of the messages")
	r.prints(0, "orbpipe sink $N/s b.csv", "already had 4 of the messages")
	if got := strings.Count(r.rows("s"), "same"); got != 100_000 {
		t.Errorf("the stream has %d rows", got)
	}
}

// The first run dies between its commit and its record, and the next comes after the duplicate window.
func TestNATSTakesEachFileOfAFolderOnce(t *testing.T) {
	r := oneServer(t)
	header, passes := crowd(t, 4)
	const producer = "orbpipe source inbox --state state --settle 0 then sink $N/d --key tracklet_id --partitions 2"
	r.write("inbox/0.csv", header+passes[0])
	r.run(0, producer+" && cp state before")
	config := r.info("d").Config
	config.Duplicates = 100 * time.Millisecond
	_, err := r.api.UpdateStream(t.Context(), config)
	r.must(err)

	r.write("inbox/1.csv", header+passes[1])
	r.write("inbox/twin.csv", header+passes[1])
	r.write("inbox/bad.csv", header+passes[2]+"one,cell,too,few\n")
	r.write("inbox/keyless.csv", "ts,snr\n1,2\n")
	r.prints(3, producer, "bad.csv", `--key: there is no column "tracklet_id"`)
	stored := r.info("d").State.LastTime
	until(t, "the window has passed", func() bool { return time.Since(stored) > 3*config.Duplicates })
	r.run(3, "cp before state && "+producer)
	r.sameRows(r.rows("d"), header+passes[0]+passes[1]+passes[1], 10)
}

func TestNATSPublishesOnceWhatCouldNotBeAcknowledged(t *testing.T) {
	t.Parallel()
	mute := &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{"$JS.ACK.>"}}}
	users := []*server.User{{Username: "all", Password: "a"}, {Username: "mute", Password: "m", Permissions: mute}}
	r := newRig(t, []*server.Server{startServer(t, &server.Options{Users: users})}, nats.UserInfo("all", "a"))
	r.url = strings.Replace(r.url, "//", "//all:a@", 1)
	r.run(0, "orbpipe sink $N/d testdata/examples/two-objects.csv")
	worker := strings.Replace(iodWorker, "--once", "--once --ack-wait 1s", 1)
	r.prints(1, "N=${N/all:a/mute:m}; "+worker, "cannot acknowledge", "ermissions")
	want := r.run(0, "orbpipe "+iodStage+" testdata/examples/two-objects.csv")
	r.sameRows(r.rows("o"), want, 10)
	r.prints(0, worker+" -v", "trying again")
	r.sameRows(r.rows("o"), want, 10)
}

func TestNATSLiveFeedAndMarks(t *testing.T) {
	r := oneServer(t)
	header, passes := crowd(t, 2)
	worker := r.start("source $N/d --group g then " + iodStage + " then sink")
	producer := r.start("sink $N/d --key tracklet_id --partitions 2")
	// The second pass completes the first, and is itself cut short for longer than rows linger.
	half := strings.LastIndexByte(passes[1][:len(passes[1])/2], '\n') + 1
	producer.write(producer.input, header+passes[0]+passes[1][:half])
	r.write("first.csv", header+passes[0])
	r.write("both.csv", header+passes[0]+passes[1])
	var got strings.Builder
	read := func(want string) {
		for strings.Count(got.String(), "\n") < strings.Count(want, "\n") {
			got.WriteString(worker.await(worker.out, "") + "\n")
		}
		r.sameRows(got.String(), want, 2)
	}
	read(r.run(0, "orbpipe source first.csv then "+iodStage))
	producer.write(producer.input, passes[1][half:]+"#time 2024-01-01T00:00:00Z\n")
	read(r.run(0, "orbpipe source both.csv then "+iodStage))
	producer.end(false, 0)
	worker.end(true, 0)

	// A mark lets a window expire at the other end, in a group or not.
	r.run(0, `printf 'ts,n\n1,a\n#time 100\n' | orbpipe sink $N/w`)
	for _, flags := range []string{"", "--group g"} {
		r.prints(0, "orbpipe source $N/w --once "+flags+" then window --range 10s --no-drain", "1,a,-,11\n", "#time 100\n")
	}
}

func TestNATSWorkersComeAndGoUnderAWindow(t *testing.T) {
	r := oneServer(t)
	header, passes := crowd(t, 6)
	r.write("all.csv", header+strings.Join(passes[:4], ""))
	const window = "window --rows 3 --partition object_id"
	const worker = "source $N/d --group g --ack-wait 1s then " + window + " then sink $N/o"
	send := func(i int) {
		r.write("pass.csv", header+passes[i])
		r.run(0, "orbpipe sink $N/d --loose --key object_id --partitions 4 pass.csv")
		r.awaitDrained("d", 4)
	}
	first := r.start(worker)
	send(0)
	second := r.start(worker)
	first.awaitLog("workers=2")
	send(1)
	second.awaitLog("restored")
	second.kill()
	send(2)
	send(3)
	first.end(true, 0)
	r.sameRows(r.rows("o"), r.run(0, "orbpipe source all.csv then "+window+" then sink"), 100)
}

func TestNATSKeyedQueriesAndJoins(t *testing.T) {
	r := oneServer(t)
	header, passes := crowd(t, 5)
	r.write("all.csv", header+strings.Join(passes, ""))
	r.run(0, "orbpipe sink $N/d all.csv --key object_id --partitions 3")
	for i, stage := range []string{
		"query 'select istream(object_id, count(*) as n) from input [partition by object_id rows 5] group by object_id'",
		"join testdata/examples/stations.csv --on station",
	} {
		got := r.run(0, fmt.Sprintf("orbpipe source $N/d --group g%d --once then %s then sink", i, stage))
		r.sameRows(got, r.run(0, "orbpipe source all.csv then "+stage+" then sink"), 40)
	}
}

func TestNATSRecipeOfTheDocs(t *testing.T) {
	r := oneServer(t)
	r.run(0, "mkdir inbox && cp testdata/examples/two-objects.csv inbox && touch -t 202001010000 inbox/* && cp testdata/examples/stations.csv sites.csv")
	r.run(0, `eval "set -e; $(sed -n '/^.\{3\}sh$/,/^.\{3\}$/p' docs/distributed.md | grep '^orbpipe ')"`)
	r.sameRows(r.run(0, "cat orbits.csv"), r.run(0, "orbpipe source inbox then "+iodStage+" then sink"), 10)
}
