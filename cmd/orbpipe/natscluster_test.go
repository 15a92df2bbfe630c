package main

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

func TestNATSClusterLosesAWorkerAndAServer(t *testing.T) {
	t.Parallel()
	const partitions = 6
	r := newRig(t, startCluster(t))
	header, passes := crowd(t, 30)
	r.write("all.csv", header+strings.Join(passes, ""))

	producer := r.start("sink $N/detections --key station,tracklet_id --partitions 6")
	producer.write(producer.input, header)
	feed := func(passes []string) {
		producer.write(producer.input, strings.Join(passes, "#end pass\n")+"#end pass\n")
	}
	feed(passes[:1])
	var workers []*process
	for range 3 {
		workers = append(workers, r.start("source $N/detections --group iod --ack-wait 3s then "+iodStage+" then sink $N/orbits"))
	}
	for _, w := range workers {
		w.awaitLog("workers=3")
	}
	third := len(passes) / 3
	feed(passes[1:third])
	for _, w := range workers {
		w.awaitLog("done")
	}
	r.sendNumbers(1)
	r.run(0, totalWorker)
	for _, name := range []string{"orbits", "KV_orbpipe-d"} {
		if got := r.info(name).Config.Replicas; got != 3 {
			t.Errorf("%s has %d replicas", name, got)
		}
	}

	// The worker is halted first, so that it is sure to die with work undone.
	feed(passes[third : 2*third-1])
	logged := len(workers[1].text())
	r.must(workers[0].command.Process.Signal(syscall.SIGSTOP))
	feed(passes[2*third-1 : 2*third])
	until(t, "work is undone, or already taken over", func() bool {
		return strings.Contains(workers[1].text()[logged:], "workers=2") || slices.ContainsFunc(r.consumers("detections"), func(c *jetstream.ConsumerInfo) bool { return c.NumAckPending > 0 || c.NumPending > 0 })
	})
	workers[0].kill()
	leader := slices.IndexFunc(r.servers, func(s *server.Server) bool { return s.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, "orbits") })
	r.servers[max(0, leader)].Shutdown()
	feed(passes[2*third:])
	producer.end(false, 0)

	r.awaitDrained("detections", partitions)
	r.sameRows(r.rows("orbits"), r.run(0, "orbpipe source all.csv then "+iodStage), 300)
	r.sendNumbers(2)
	r.prints(0, totalWorker+"2>log", "ts,total\n2,3\n")
	for _, w := range workers[1:] {
		w.end(true, 0)
	}
}
