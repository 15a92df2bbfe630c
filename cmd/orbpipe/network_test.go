package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// workshop is a folder in which networks are generated, built and run. Its testdata is the source tree's.
type workshop struct {
	testing.TB
	dir string
}

func newWorkshop(tb testing.TB) workshop {
	w := workshop{tb, tb.TempDir()}
	data, err := filepath.Abs("../../testdata")
	w.must(errors.Join(err, os.Symlink(data, filepath.Join(w.dir, "testdata"))))
	return w
}

func (w workshop) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w workshop) write(name, text string) {
	w.must(os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600))
}

func (w workshop) read(name string) string {
	text, err := os.ReadFile(filepath.Join(w.dir, name))
	w.must(err)
	return string(text)
}

func (w workshop) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(w.Context(), args[0], args[1:]...)
	command.Dir, command.Env = w.dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "CGO_ENABLED=0")
	return command
}

func (w workshop) succeed(args ...string) string {
	out, err := w.command(args...).CombinedOutput()
	if w.Helper(); err != nil {
		w.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

// build generates networks, by name, and builds them into bin. They share one copy of the support code, for speed.
func (w workshop) build(networks map[string]string) {
	for name, file := range networks {
		w.succeed("orbpipe", "network", "generate", file, "module/"+name)
		for _, shared := range []string{"go.mod", "internal"} {
			w.must(os.RemoveAll(filepath.Join(w.dir, "module", shared)))
			w.must(os.Rename(filepath.Join(w.dir, "module", name, shared), filepath.Join(w.dir, "module", shared)))
		}
	}
	w.succeed("go", "-C", "module", "build", "-o", "../bin/", "./...")
}

// outcome gives the exit status, standard output, and the files named *.out, which it removes.
func (w workshop) outcome(input string, args ...string) map[string]string {
	command := w.command(args...)
	command.Stdin = strings.NewReader(input)
	out, _ := command.Output() // the status is part of the outcome
	outcome := map[string]string{"status": command.ProcessState.String(), "standard output": string(out)}
	files, err := filepath.Glob(filepath.Join(w.dir, "*.out"))
	w.must(err)
	for _, file := range files {
		outcome[filepath.Base(file)] = w.read(filepath.Base(file))
		w.must(os.Remove(file))
	}
	return outcome
}

// randomItems gives rows for testdata/networks/everything.xml, with nulls, odd spellings and text that needs quotes.
func randomItems(seed uint64, count int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	number := func() string {
		return pick("", "0", "-0", "1.50", "+2", "1e-7", "30", "0.5", "9007199254740993", "1e22",
			fmt.Sprint(random.NormFloat64()), fmt.Sprintf("%.2f", 99*random.NormFloat64()))
	}
	var out strings.Builder
	out.WriteString("name,time,k,a,B,unused\n")
	at := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for range count {
		at = at.Add(time.Duration(random.IntN(3)) * time.Second)
		name := pick("", "plain", " padded ", `"a,b"`, `"say ""hi"""`, "\"two\nlines\"", `"#mark"`,
			"007", "größe", "a;b", `" "`)
		k := pick("", "0", "1", "2", "-3", "4.0")
		fmt.Fprintf(&out, "%s,%s,%s,%s,%s,x\n", name, at.Format(time.RFC3339), k, number(), number())
		if random.IntN(20) == 0 {
			mark := "#time " + at.Add(3*time.Second).Format(time.RFC3339) + "\n"
			out.WriteString(pick("\n", "# a remark\n", "#end part\n", mark))
		}
	}
	return out.String()
}

const (
	exampleNetworks = "testdata/examples/networks/"
	everything      = "testdata/networks/everything.xml"
)

// rank is the operation of testdata/networks/own.xml.
const rank = `package main

import (
	"example/network/internal/container"
	"example/network/internal/expr"
)

func Rank(in *Sample, held *container.Container[Sample], out *Ranking) bool {
	if !out.Sum.IsNull() {
		panic("a field that in lacks must start as null")
	}
	out.Sum = expr.Real(0)
	for item := range held.All() {
		out.Names, out.Sum = append(out.Names, item.Name...), out.Sum.Plus(item.Value)
	}
	return !in.Value.IsNull()
}
`

// meter is a user's operation that prints how many objects the whole program allocates for 5,000 items, once warm.
const meter = `package main

import "runtime"

var (
	items         int
	before, after runtime.MemStats
)

func Meter(_, _ *Type) bool {
	switch items++; items {
	case 40_000:
		runtime.ReadMemStats(&before)
	case 45_000:
		runtime.ReadMemStats(&after)
		println("allocated", after.Mallocs-before.Mallocs)
	}
	return true
}
`

func TestGeneratedPrograms(t *testing.T) {
	w := newWorkshop(t)
	w.write("join.xml", w.succeed("orbpipe", "network", "plan",
		"select l.name, r.a from l [rows 4], r [range 5s], l [now] as m where l.k = r.k and m.a > r.a",
		"--stream=l=left.csv", "--stream=r=right.csv",
		"--fields=l=time, k integer, a, name text", "--fields=r=time, k, a"))
	const first = `<OPERATION NAME="copy">`
	w.write("metered.xml", strings.Replace(w.read(everything), first, `<OPERATION NAME="meter" USER="true"/>`+first, 1))
	for name, code := range map[string]string{"module/metered/meter_op.go": meter, "module/own/rank_op.go": rank} {
		w.must(os.MkdirAll(filepath.Join(w.dir, filepath.Dir(name)), 0o700))
		w.write(name, code)
	}
	from, fromErr := net.Listen("tcp", "127.0.0.1:0")
	to, toErr := net.Listen("tcp", "127.0.0.1:0")
	w.must(errors.Join(fromErr, toErr))
	t.Cleanup(func() { w.must(errors.Join(from.Close(), to.Close())) })
	w.write("relay.xml", fmt.Sprintf(relay, from.Addr(), to.Addr()))
	networks := map[string]string{
		"relay": "relay.xml", "everything": everything, "join": "join.xml", "metered": "metered.xml",
		"results": "testdata/networks/results.xml", "own": "testdata/networks/own.xml",
	}
	for _, name := range []string{"maximum", "largest", "products", "radar"} {
		networks[name] = exampleNetworks + name + ".xml"
	}
	w.build(networks)

	t.Run("give what run gives", func(t *testing.T) { testSameAsRun(workshop{t, w.dir}, networks) })
	t.Run("read sockets", func(t *testing.T) { testRadar(t, workshop{t, w.dir}) })
	t.Run("connect to sockets", func(t *testing.T) { testRelay(t, workshop{t, w.dir}, from, to) })
	t.Run("call the user's operations", func(t *testing.T) { testOwnOperation(workshop{t, w.dir}) })
	t.Run("append while they listen", func(t *testing.T) { testAppending(t, workshop{t, w.dir}) })
	t.Run("fail with their commands", func(t *testing.T) {
		for _, orbpipe := range []string{"false", "absent"} {
			got := workshop{t, w.dir}.outcome("", "bin/results", "--orbpipe="+orbpipe, "--bad-rows=bad.out")
			if got["status"] != "exit status 1" || len(got) != 2 {
				t.Errorf("with %s as orbpipe: %q", orbpipe, got)
			}
		}
	})
	t.Run("refuse what only run can read", func(t *testing.T) {
		for _, input := range []string{"time,value,name,x\r2024-01-01T00:00:00Z,1,a,b\r", "time,value,name\n" +
			"2024-01-01T00:00:00Z,1,\xe9\n"} {
			if got := (workshop{t, w.dir}).outcome(input, "bin/own"); got["status"] != "exit status 1" {
				t.Errorf("%q gives %q", input, got)
			}
		}
	})
	t.Run("allocate nothing once warm", func(t *testing.T) {
		w := workshop{t, w.dir}
		marks := regexp.MustCompile(`(?m)^#.*\n`) // each costs a few objects
		w.write("left.csv", marks.ReplaceAllString(randomItems(3, 46_000), ""))
		w.write("right.csv", marks.ReplaceAllString(randomItems(4, 46_000), ""))
		command, log := w.command("bin/metered"), new(bytes.Buffer)
		command.Stderr = log
		w.must(command.Run())
		// A buffer may still meet its longest text, and the runtime has work of its own.
		var count int
		if _, err := fmt.Sscanf(log.String(), "allocated %d", &count); err != nil || count > 50 {
			t.Errorf("for 10,000 items: %s", log)
		}
	})
	t.Run("are small", func(t *testing.T) {
		if size := len(workshop{t, w.dir}.read("bin/everything")); size >= 8.5e6 {
			t.Errorf("%d bytes", size)
		}
	})
	t.Run("cross-compile", func(t *testing.T) {
		if os.Getenv("CROSS_COMPILE_NETWORKS") == "" {
			t.Skip("set CROSS_COMPILE_NETWORKS=1, as this builds the standard library for arm64")
		}
		w := workshop{t, w.dir}
		w.succeed("env", "GOARCH=arm64", "go", "-C", "module", "build", "-o", "../arm64", "./everything")
	})
}

// testAppending runs a program with a socket port twice. The second run must add to the first one's file.
func testAppending(t *testing.T, w workshop) {
	const header, row = "time,value,name\n", "2024-01-01T00:00:00.000Z,,null\n"
	for range 2 {
		running := startCommand(t, w.command("bin/own", "-v", "--port=port1=tcp://127.0.0.1:0"))
		conn, err := net.Dial("tcp", running.await(running.log, "url=tcp://"))
		w.must(err)
		running.write(conn, header+row+"2024-01-01T00:00:01Z,1,last\n")
		running.await(running.out, "last,")
		w.must(conn.Close())
		running.end(true, 0)
	}
	if got := w.read("nulls.out"); got != header+row+row {
		t.Errorf("the file holds\n%s", got)
	}
	w.must(os.Remove(filepath.Join(w.dir, "nulls.out")))
}

func testOwnOperation(w workshop) {
	got := w.outcome(strings.ReplaceAll("time,value,name\n@1Z,1,a\n@2Z,3,b\n@3Z,,c\n@4Z,2.5,d\n@5Z,0,e\n",
		"@", "2024-01-01T00:00:0"), "bin/own")
	want := map[string]string{
		"status":          "exit status 0",
		"standard output": "names,time,sum\na,@1.000Z,1\nba,@2.000Z,4\nbd,@4.000Z,5.5\nbd,@5.000Z,5.5\n",
		"nulls.out":       "time,value,name\n@3.000Z,,c\n",
	}
	for part, text := range want {
		if text = strings.ReplaceAll(text, "@", "2024-01-01T00:00:0"); got[part] != text {
			w.Errorf("%s is\n%s\nin place of\n%s", part, got[part], text)
		}
	}
}

func testSameAsRun(w workshop, networks map[string]string) {
	w.write("left.csv", randomItems(1, 400))
	w.write("right.csv", strings.ReplaceAll(randomItems(2, 400), "\n", "\r\n"))
	const faulty = "ts,value\n1,2\n2,much\n0,3\n,4\n3,4,5\n4\n5,\"6\"7\n6,8"
	samples := w.read(exampleNetworks + "x.csv")
	for _, c := range []struct {
		name, input string
		status      int
		flags       []string
	}{
		{"maximum", samples, 0, nil}, {"largest", samples, 0, nil}, {"products", "", 0, nil},
		{"everything", "", 0, nil}, {"join", "", 0, nil}, {"results", "", 0, nil},
		{"maximum", "\ufeffTS , value\r\n1,\r\n\r\n2,5,,\r\n", 0, nil}, {"maximum", "ts;value\n1;2,5\n", 0, nil},
		{"maximum", "", 0, nil}, {"maximum", "ts,value\n", 0, nil},
		{"maximum", faulty, 1, nil}, {"maximum", faulty, 3, []string{"--bad-rows=bad.out"}},
		{"maximum", "ts,other\n1,2\n", 1, nil}, {"maximum", "ts,value\n1,\"2\n", 1, nil},
		{"maximum", "ts,value,op,op_time\n1,2,+,1\n", 1, nil},
		{"results", "ts,value\n1,5\n2,much\n", 1, []string{"--port=x=-"}},
		{"results", "ts,value\n1,5\n2,much\n", 3, []string{"--port=x=-", "--bad-rows=bad.out"}},
		{"everything", "name,time,k,a,b\nn,2024-01-01T00:00:00Z,1.5,1,1\n", 1, []string{"--port=left=-"}},
		{"maximum", "", 1, []string{"--port=x=absent.csv"}}, {"maximum", "", 2, []string{"--port=y=-"}},
	} {
		want := w.outcome(c.input, append([]string{"orbpipe", "network", "run", networks[c.name]}, c.flags...)...)
		got := w.outcome(c.input, append([]string{"bin/" + c.name}, c.flags...)...)
		if want["status"] != fmt.Sprint("exit status ", c.status) || len(got) != len(want) {
			w.Errorf("%v: run ends with %s; the outcomes have %d and %d parts",
				c, want["status"], len(got), len(want))
		}
		if c.status == 1 {
			delete(want, "standard output") // how much is written before a failure depends on when input went quiet
		}
		for _, part := range slices.Sorted(maps.Keys(want)) {
			if difference := firstDifference(got[part], want[part]); difference != "" {
				w.Errorf("%v: %s, %s", c, part, difference)
			}
			if c.name == "everything" && c.status == 0 && part != "status" && strings.Count(want[part], "\n") < 30 {
				w.Errorf("%s has too few rows to show anything", part)
			}
		}
	}
}

func firstDifference(generated, run string) string {
	got, want := strings.Split(generated+"\n(end)", "\n"), strings.Split(run+"\n(end)", "\n")
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Sprintf("line %d:\ngenerated %s\n      run %s", i+1, got[i], want[i])
		}
	}
	return ""
}

// relay connects to one socket and writes to another. By arrival, its silent second port holds nothing up.
const relay = `<NETWORK VERSION="1" ORDER="arrival">
<DATA-TYPE NAME="t"><FIELD NAME="ts" TYPE="double"/></DATA-TYPE>
<PORT TYPE="t" IP="%s" MODE="connect" ONCE="true" TO-PATH="p"/><PORT TYPE="t" TO-PATH="p"/>
<PATH NAME="p" TYPE="t"><OUTPUT IP="%s"/></PATH></NETWORK>`

func testRelay(t *testing.T, w workshop, from, to net.Listener) {
	for _, program := range [][]string{{"orbpipe", "network", "run", "relay.xml"}, {"bin/relay"}} {
		running := startCommand(t, w.command(program...))
		sender, err := from.Accept()
		w.must(err)
		running.write(sender, "ts\n2.0\nrubbish\n1\n")
		receiver, err := to.Accept()
		w.must(err)
		const want = "ts\n2\n1\n"
		got := make([]byte, len(want))
		if _, err := io.ReadFull(receiver, got); string(got) != want {
			t.Errorf("%s sent %q (%v)", program[0], got, err)
		}
		w.must(errors.Join(sender.Close(), receiver.(*net.TCPConn).CloseWrite()))
		running.end(false, 3)
		w.must(receiver.Close())
	}
}

// testRadar sends each station's detections to a socket of its own, and compares the orbits with a chain's.
func testRadar(t *testing.T, w workshop) {
	const survey = "testdata/examples/survey.csv"
	const columns = "time, station, tracklet_id, range, azimuth, elevation, range_rate"
	want := w.succeed("orbpipe", "filter", "station = 'TIRA' and elevation >= 10 or station = 'SOUTH' and elevation >= 21",
		survey,
		"then", "project", columns, "then", "iod", "--stations", "testdata/examples/stations.csv")
	if strings.Count(want, ",ok,") < 10 {
		t.Fatalf("too few orbits:\n%s", want)
	}
	for _, program := range [][]string{{"orbpipe", "network", "run", exampleNetworks + "radar.xml"}, {"bin/radar"}} {
		program = append(program, "-v", "--port=tira=tcp://127.0.0.1:0", "--port=south=tcp://127.0.0.2:0")
		radar := startCommand(t, w.command(program...))
		// The ports start in any order, so the host tells which is which.
		addresses := []string{radar.await(radar.log, "url=tcp://"), radar.await(radar.log, "url=tcp://")}
		slices.Sort(addresses)
		for i, station := range []string{"TIRA", "SOUTH"} {
			conn, err := net.Dial("tcp", addresses[i])
			w.must(err)
			detections := w.succeed("orbpipe", "filter", "station = '"+station+"'", survey)
			radar.write(conn, detections+"#time 2030-01-01T00:00:00Z\n")
			// The first sender is let go although its rows must wait for the second's.
			w.must(conn.(*net.TCPConn).CloseWrite())
			_, err = io.Copy(io.Discard, conn)
			w.must(errors.Join(err, conn.Close()))
		}
		for line := range strings.Lines(want) {
			if radar.out.Scan(); radar.out.Text()+"\n" != line {
				t.Fatalf("%s gives\n%s\nin place of\n%s", program[0], radar.out.Text(), line)
			}
		}
		radar.end(true, 0)
	}
}

// BenchmarkNetwork gives the CPU time, user and system, that a whole process takes for an item of a file.
func BenchmarkNetwork(b *testing.B) {
	const each = 200_000
	w, random := newWorkshop(b), rand.New(rand.NewPCG(1, 1))
	for _, name := range []string{"x", "y", "z"} {
		rows := []byte("ts,k,value\n")
		for i := range each {
			rows = fmt.Appendf(rows, "%d,%d,%.3f\n", i, random.IntN(100), 100*random.NormFloat64())
		}
		w.write(name+".csv", string(rows))
	}
	maximum := w.read(exampleNetworks + "maximum.xml")
	w.write("maximum.xml", strings.Replace(maximum, "<PORT ", `<PORT FILE="x.csv" `, 1))
	w.write("products.xml", w.succeed("orbpipe", "network", "plan", "(x * y) + (x * z)"))
	w.write("join.xml", w.succeed("orbpipe", "network", "plan", "select x.k, x.value * y.value + z.value as v "+
		"from x [rows 100], y [rows 100], z [rows 100] where x.k = y.k and y.k = z.k"))
	w.build(map[string]string{"maximum": "maximum.xml", "products": "products.xml", "join": "join.xml"})
	for _, name := range []string{"maximum", "products", "join"} {
		programs := [][]string{{"run", "orbpipe", "network", "run", name + ".xml"}, {"generated", "bin/" + name}}
		for _, program := range programs {
			b.Run(name+"/"+program[0], func(b *testing.B) {
				var spent time.Duration
				for b.Loop() {
					command := w.command(program[1:]...)
					workshop{b, w.dir}.must(command.Run())
					spent += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
				}
				items := b.N * each * strings.Count(w.read(name+".xml"), "<PORT ")
				b.ReportMetric(float64(spent)/float64(items), "cpu-ns/item")
			})
		}
	}
}
