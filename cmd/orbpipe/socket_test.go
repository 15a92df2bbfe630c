package main

import (
	"bufio"
	"io"
	"net"
	"os"
	"strings"
	"testing"
)

func connect(t *testing.T, address string) *net.TCPConn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn.(*net.TCPConn)
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func accept(t *testing.T, listener net.Listener) net.Conn {
	t.Helper()
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func hangUp(t *testing.T, conn net.Conn) {
	t.Helper()
	if err := conn.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestSendersDoNotHarmEachOther(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(top(t, "testdata", "examples", "envisat.csv"))
	if err != nil {
		t.Fatal(err)
	}
	pass, half := string(text), len(text)/2
	chain := startBackground(t, "source", "tcp://127.0.0.1:0", "--listen", "then", "iod", "--stations", top(t, "testdata", "examples", "stations.csv"), "--station", "TIRA")
	address := chain.await(chain.log, "url=tcp://")

	rubbish := connect(t, address)
	chain.write(rubbish, "GET / HTTP/1.1\r\nHost: radar\r\n\r\n")
	hangUp(t, rubbish)
	chain.await(chain.log, "a sender was cut off")

	// One sender stalls in the middle of a line. Meanwhile another sends the wrong columns, and a
	// third a whole pass, with the same tracklet id, from another day, and with a faulty row.
	stalled, wrong, prompt := connect(t, address), connect(t, address), connect(t, address)
	chain.write(stalled, pass[:half])
	chain.write(wrong, "ts,temperature\n1,20\n")
	chain.await(chain.log, "faulty rows are left out")
	chain.write(prompt, strings.ReplaceAll(pass, ",56618.", ",56619.")+"1,2\n")
	hangUp(t, prompt)
	if row := chain.await(chain.out, "2013-11-23T09:37:39"); !strings.Contains(row, ",ok,") || !strings.Contains(row, ",822,") {
		t.Errorf("the prompt sender's orbit is %s", row)
	}

	chain.write(stalled, pass[half:])
	hangUp(t, stalled)
	if row := chain.await(chain.out, "2013-11-22T"); !strings.Contains(row, ",ok,") || !strings.Contains(row, ",822,") {
		t.Errorf("the stalled sender's orbit is %s", row)
	}
	chain.end(true, 3)
}

func TestSourceConnectsAgain(t *testing.T) {
	t.Parallel()
	peer := listen(t)
	chain := startBackground(t, "source", "tcp://"+peer.Addr().String(), "then", "sink")
	for _, step := range []struct{ sent, want string }{{"ts,x\n1,a\n", "1,a"}, {"x,ts\nb,2\n", "2,b"}} {
		conn := accept(t, peer)
		chain.write(conn, step.sent)
		hangUp(t, conn)
		chain.await(chain.out, step.want)
	}
	chain.end(true, 0)
}

func TestSinkConnectsAgainAndRepeatsItsHeader(t *testing.T) {
	t.Parallel()
	peer := listen(t)
	chain := startBackground(t, "sink", "tcp://"+peer.Addr().String())
	chain.write(chain.input, "ts,x\n1,a\n")
	first := accept(t, peer)
	chain.await(bufio.NewScanner(first), "1,a")
	if err := first.(*net.TCPConn).SetLinger(0); err != nil {
		t.Fatal(err)
	}
	hangUp(t, first)

	chain.write(chain.input, "2,b\n3,c\n")
	if err := chain.input.Close(); err != nil {
		t.Fatal(err)
	}
	second := accept(t, peer)
	if got, err := io.ReadAll(second); err != nil || string(got) != "ts,x\n2,b\n3,c\n" {
		t.Errorf("got %q, %v", got, err)
	}
	hangUp(t, second)
	chain.end(false, 0)
}

func TestAChainCutAtASocketLosesNothing(t *testing.T) {
	t.Parallel()
	folder := workspace(t)
	receiver := startBackground(t, "source", "tcp://127.0.0.1:0", "--listen", "--once", "then", "sink", folder+"/copy.csv")
	url := receiver.await(receiver.log, "url=")
	const input = "orbpipe source testdata/examples/envisat.csv --repeat 20"
	if printed, err := runShell(t, folder, input+" then sink "+url); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	receiver.end(false, 0)
	if printed, err := runShell(t, folder, input+" | cmp - copy.csv"); err != nil {
		t.Errorf("%v\n%s", err, printed)
	}
}

func TestWindowsExpireWhileSendersAreQuiet(t *testing.T) {
	t.Parallel()
	chain := startBackground(t, "source", "tcp://127.0.0.1:0", "--listen", "then", "window", "--range", "10ms")
	address := chain.await(chain.log, "url=tcp://")
	chain.write(connect(t, address), "ts,x\n1,a\n")
	chain.await(chain.out, "1,a,+")
	chain.write(connect(t, address), "ts,x\n2,b\n")
	chain.await(chain.out, "2,b,-,2.01")
	chain.end(true, 0)
}

func TestOneSendersClockCompletesNoTrackletOfAnother(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(top(t, "testdata", "examples", "envisat.csv"))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.SplitAfter(string(text), "\n")
	chain := startBackground(t, "source", "tcp://127.0.0.1:0", "--listen", "then", "filter", "mjd < 56619",
		"then", "iod", "--stations", top(t, "testdata", "examples", "stations.csv"), "--station", "TIRA")
	address := chain.await(chain.log, "url=tcp://")
	slow := connect(t, address)
	// These rows fit in one batch, so the first mark shows that all are read, and the other sender is heard last.
	chain.write(slow, strings.Join(lines[:20], ""))
	chain.await(chain.out, "#time 2013-11-22")
	chain.write(connect(t, address), lines[0]+strings.Replace(lines[1], ",56618.", ",56619.", 1))
	chain.await(chain.out, "#time 2013-11-23")
	chain.write(slow, strings.Join(lines[20:], ""))
	hangUp(t, slow)
	if row := chain.await(chain.out, ",TIRA,"); !strings.Contains(row, ",822,") {
		t.Errorf("the slow sender's orbit is %s", row)
	}
	chain.end(true, 0)
}

func TestABrokenOnlyConnectionLeavesNoFile(t *testing.T) {
	t.Parallel()
	target := t.TempDir() + "/copy.csv"
	chain := startBackground(t, "source", "tcp://127.0.0.1:0", "--listen", "--once", "then", "tee", target)
	sender := connect(t, chain.await(chain.log, "url=tcp://"))
	chain.write(sender, "ts,x\n1,a\n")
	chain.await(chain.out, "1,a")
	if err := sender.SetLinger(0); err != nil {
		t.Fatal(err)
	}
	hangUp(t, sender)
	chain.end(false, 1)
	if _, err := os.Stat(target); err == nil {
		t.Error("a part was written for the whole")
	}
}
