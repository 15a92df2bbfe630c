package main

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// served is a server on a free port of loopback, and a shell in which $U is its URL.
type served struct {
	*background
	folder, url string
}

func serve(t *testing.T, folder string, args ...string) served {
	t.Helper()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("the server is tested with curl, which is not installed")
	}
	b := startBackground(t, append([]string{"serve", "--listen", "0", "--state", filepath.Join(folder, "state")}, args...)...)
	return served{b, folder, "http" + b.await(b.out, "http")}
}

// want runs a line of shell, and checks a part of what it prints.
func (s served) want(line, part string) string {
	s.t.Helper()
	printed, _ := runShell(s.t, s.folder, "U="+s.url+`; curl() { command curl -sS --noproxy '*' --max-time 60 "$@"; }; `+line)
	if !strings.Contains(printed, part) {
		s.t.Errorf("%s\nprinted %.1000q\nwant %.1000q", line, printed, part)
	}
	return printed
}

func TestServeKeepsQueriesThroughAKill(t *testing.T) {
	t.Parallel()
	folder := workspace(t)
	s := serve(t, folder, "--stations", top(t, "testdata", "examples", "stations.csv"))
	s.want("curl -T testdata/examples/survey.csv $U/streams/radar", `"timestamp":"time"`)
	s.want("curl -X PUT -d 'select processing iod * from radar' $U/queries/orbits", "running")
	s.want("curl -X PUT -d 'rstream(select count(*) as n from radar)' $U/queries/kept?every=1h", "running")
	s.want("curl -X PUT -d radar $U/queries/gone && curl -X DELETE $U/queries/gone", "running")
	s.want("orbpipe serve --listen 0 --state state", "state is locked")
	s.kill()

	s = serve(t, folder)
	s.want("curl $U/queries/kept", `"every":"1h","state":"running"`)
	s.want("curl $U/queries/gone", "there is no query")
	s.want("curl $U/queries/orbits", `"state":"failed","reason":"processing iod: the server was started without --stations`)
	s.want("curl $U/queries/orbits/results", "could not start")
	s.want("curl -X PUT -d radar $U/queries/new", "running")
	if err := errors.Join(s.command.Process.Signal(syscall.SIGTERM), s.command.Wait()); err != nil {
		t.Fatal(err)
	}

	s = serve(t, folder, "--stations", top(t, "testdata", "examples", "stations.csv"))
	s.want("curl $U/queries/orbits", `"state":"running"`)
	s.end(true, 0)
}

func TestServeGivesTheOrbitsOfAChain(t *testing.T) {
	t.Parallel()
	s := serve(t, workspace(t), "--stations", top(t, "testdata", "examples", "stations.csv"), "--station", "TIRA")
	const pass, sites = "testdata/examples/envisat.csv", " --stations testdata/examples/stations.csv --station TIRA "
	s.want("curl -T "+pass+" $U/streams/radar", `"clock":"mjd"`)
	s.want("curl -X PUT -d 'select processing iod(method=fit, gap=60) * from radar' $U/queries/q", "running")
	s.want("curl -X PUT -d 'select processing iod(method=guess) * from radar' $U/queries/q", "--method must be one of")
	orbit := s.want("orbpipe iod"+sites+pass, ",ok,")
	s.want("curl --data-binary @"+pass+" $U/streams/radar && curl \"$U/queries/q/results?from=0&limit=1\"", orbit)

	// A sender's tracklet goes on over its posts, whatever others post between them.
	s.want("head -n 100 "+pass+" | curl --data-binary @- $U/streams/radar?sender=a", `"rows":99`)
	s.want("curl --data-binary @"+pass+" $U/streams/radar", `"queries":1`)
	s.want("(sed 2,100d "+pass+"; echo '#end pass') | curl --data-binary @- $U/streams/radar?sender=a", `"queries":1`)
	s.want(`curl "$U/queries/q/results?from=1&limit=1"`, orbit)
	s.want(`curl "$U/queries/q/results?from=2&limit=1"`, orbit)

	const objects = "testdata/examples/two-objects.csv"
	s.want("curl -T "+objects+" $U/streams/known && curl -X PUT -d 'select processing od * from known' $U/queries/od", "running")
	first := "head -n 60 " + objects + " | "
	s.want(first+`curl --data-binary @- $U/streams/known && curl "$U/queries/od/results?from=0&limit=1"`, s.want(first+"orbpipe od"+sites+"| sed -n 1,2p", "drag"))
	s.end(true, 0)
}

func TestServeWithATokenAndTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	const token = "a-token-for-this-test"
	folder := t.TempDir()
	var args []string
	for flag, content := range map[string][]byte{
		"token-file": []byte(token + "\r\n"),
		"tls-key":    pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"tls-cert":   pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
	} {
		if args = append(args, "--"+flag, filepath.Join(folder, flag)); os.WriteFile(args[len(args)-1], content, 0o600) != nil {
			t.Fatal("cannot write", flag)
		}
	}
	s := serve(t, folder, args...)
	const secure = "curl --cacert tls-cert "
	s.want(secure+"$U/", "<title>orbpipe")
	for _, path := range []string{"streams", "queries", "metrics", "queries/q/results"} {
		s.want(secure+"$U/"+path, "token is missing or wrong")
	}
	s.want(secure+"--oauth2-bearer "+token+"x $U/streams", "token is missing or wrong")
	const known = secure + "--oauth2-bearer " + token + " "
	s.want(known+"-X PUT -d ts,x $U/streams/s && "+known+"-X PUT -d s $U/queries/q && "+known+`-d '{"ts":1,"x":2}' $U/streams/s && `+
		known+`"$U/queries/q/results?from=0&limit=1"`, "ts,x\n1,2\n")
	if err := s.command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	for s.log.Scan() {
		if strings.Contains(s.log.Text(), token) {
			t.Errorf("the token was logged: %s", s.log.Text())
		}
	}
	s.end(false, 0)
}
