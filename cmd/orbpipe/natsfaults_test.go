package main

import (
	"net"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// blocker is a message whose rows fill a pipe, so that a worker whose output nobody reads is stuck with it.
var blocker = "n,text\n" + strings.Repeat("1,"+strings.Repeat("x", 100)+"\n", 5000)

func TestNATSWorkMayOutlastTheAckWait(t *testing.T) {
	r := oneServer(t)
	r.write("slow.csv", blocker)
	r.run(0, "orbpipe sink $N/d slow.csv")
	signs, err := r.conn.SubscribeSync("$JS.ACK.>")
	r.must(err)
	worker := r.start("source $N/d --group g --ack-wait 2s --once then sink")
	until(t, "the ack wait has passed", func() bool { count, _, _ := signs.Pending(); return count > 6 }) // five to a wait
	other := r.start("source $N/d --group g --ack-wait 2s --once then sink")
	other.awaitLog("sharing")
	rows := 0
	for worker.out.Scan() {
		rows++
	}
	worker.end(false, 0)
	if other.out.Scan() || rows != 5001 || r.consumers("d")[0].Delivered.Consumer != 1 {
		t.Errorf("got %d lines, %q from the other worker, and %+v", rows, other.out.Text(), r.consumers("d")[0].Delivered)
	}
	other.end(false, 0)
}

func TestNATSSetsAsideAMessageThatKillsItsWorkers(t *testing.T) {
	r := oneServer(t)
	r.write("poison.csv", blocker)
	r.write("good.csv", "n,text\n2,fine\n")
	r.run(0, "orbpipe sink $N/d poison.csv good.csv")
	const worker = "source $N/d --group g --ack-wait 1s "
	for range 4 {
		victim := r.start(worker)
		victim.await(victim.out, "xxx")
		victim.kill()
	}
	if got := r.prints(3, "orbpipe "+worker+"--once", "d/1: 3 workers in turn died", "2,fine"); strings.Contains(got, "xxx") {
		t.Error("the message was handled")
	}
	r.prints(0, "orbpipe source $N/d/failed", ",g,1,poison.csv,3 workers in turn died")
	// Nor is it read again for the state that it would leave.
	r.write("later.csv", "n,text\n3,later\n")
	r.prints(0, "orbpipe sink $N/d later.csv && orbpipe "+worker+"--once --drain then "+totalStage, "total\n5\n")
}

func TestNATSBlamesNoMessageForAFullDisk(t *testing.T) {
	r := oneServer(t)
	r.run(0, "orbpipe sink $N/d testdata/examples/stations.csv")
	r.prints(0, "for i in 1 2 3 4 5; do orbpipe source $N/d --group g --once 2>&1 >/dev/full; [ $? = 1 ] || exit 9; done", "no space left")
	r.prints(0, "orbpipe source $N/d --group g --once", "TIRA")
}

func TestNATSSetsAsideWhatTheChainRefuses(t *testing.T) {
	r := oneServer(t)
	r.write("a.csv", "ts,snr\n1,20\n2,high\n")
	r.write("b.csv", "ts,snr\n3,30\n")
	r.run(0, "orbpipe sink $N/d a.csv b.csv")
	_, err := r.api.Publish(t.Context(), "orbpipe.d.rows.0.foreign", []byte("ts,snr\n4,40\n"))
	r.must(err)
	for group, stages := range map[string]string{"plain": "", "stateful": "then window --unbounded"} {
		chain := " --once then filter 'snr > 1' " + stages + " then project snr then sink "
		r.prints(3, "orbpipe source $N/d --group "+group+chain+"$N/"+group, "d/1:3: column snr", "d/3: it has no header Orbpipe-Format; the message is set aside")
		if got := r.rows(group); strings.Count(got, "\n") != 2 || !strings.Contains(got, "3,30") {
			t.Errorf("the output is\n%s", got)
		}
		r.prints(0, "orbpipe source $N/d/failed", ","+group+",1,a.csv,")
		r.prints(3, "orbpipe source $N/d --bad-rows "+group+".csv --group lenient"+group+chain, "1,20", "3,30", "1 row set aside")
		r.prints(0, "cat "+group+".csv", `d/1,3,snr,`, `"2,high"`)
	}
	if got := r.run(0, "orbpipe source $N/d/1"); got != "ts,snr\n1,20\n2,high\n" {
		t.Errorf("the message is\n%s", got)
	}
	r.prints(1, "orbpipe source $N/d/999", "no rows under the number 999")
	r.prints(3, "orbpipe source $N/d --once", "the message is left out")

	// A later format is nobody's fault, and waits for a later worker.
	_, err = r.api.PublishMsg(t.Context(), &nats.Msg{Subject: "orbpipe.d.rows.0.later", Header: nats.Header{"Orbpipe-Format": {"2"}}})
	r.must(err)
	for range 2 {
		r.prints(1, "orbpipe source $N/d --group plain --once", `has the format "2"`)
	}
}

func TestNATSRidesOutARestart(t *testing.T) {
	t.Parallel()
	store := t.TempDir()
	first := startServer(t, &server.Options{StoreDir: store})
	port := first.Addr().(*net.TCPAddr).Port
	r := newRig(t, []*server.Server{first})
	producer, worker, reader := r.start("sink $N/d"), r.start("source $N/d --group g then sink $N/o"), r.start("source $N/o then sink")
	producer.write(producer.input, "ts,n\n1,a\n#end one\n")
	reader.await(reader.out, "1,a")
	first.Shutdown()
	first.WaitForShutdown()
	producer.write(producer.input, "2,b\n#end two\n")
	startServer(t, &server.Options{StoreDir: store, Port: port})
	if next := reader.await(reader.out, ""); next != "2,b" {
		t.Errorf("the next row is %s", next)
	}
	producer.end(false, 0)
	reader.end(true, 0)

	r.awaitDrained("d", 1)
	r.must(r.api.DeleteStream(t.Context(), "d"))
	worker.awaitLog("has been deleted")
	worker.end(false, 1)
}

func TestNATSRefusesWhatWouldMisplaceRows(t *testing.T) {
	r := oneServer(t)
	const sink = "orbpipe source testdata/examples/stations.csv then sink "
	r.run(0, sink+"$N/keyed --key station --keep 2d && "+sink+"$N/plain")
	if got := r.info("keyed").Config.MaxAge.Hours(); got != 48 {
		t.Errorf("the stream keeps messages for %v hours", got)
	}
	r.prints(2, sink+"$N/keyed", "was made with --key station")
	r.prints(2, sink+"$N/plain --key station", "was made without --key")
	r.prints(2, sink+"$N/keyed --key station --partitions 4", "has 16 partitions")
	r.prints(1, sink+"$N/other --key staton", `no column "staton"; nearest: station`)
	r.prints(1, sink+"$N/other --replicas 3", "replicas")
	r.prints(1, "orbpipe source $N/absent --once", "there is no stream")
	r.prints(2, "orbpipe source $N/plain then sink out.csv", "would wipe earlier results")
	r.prints(2, "orbpipe source $N/plain --group a.b", "--group takes a name")
	r.prints(2, "orbpipe source $N/plain --group g --slack 1s", "--slack cannot go with --group")
	r.prints(2, "orbpipe source $N", "has the form nats://HOST:PORT")
	r.prints(2, "orbpipe source a.csv --group g", "go with nats://")
	r.prints(2, "orbpipe sink a.csv --key station", "go with nats://")
}
