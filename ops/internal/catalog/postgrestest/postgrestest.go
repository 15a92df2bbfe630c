//go:build unix

// Package postgrestest gives a test a PostgreSQL server of its own.
package postgrestest

import (
	"bufio"
	"io"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Password is that of the server's one user.
const Password = "s3cret/@word"

// Start gives the URL of an empty database on a Unix socket, whose server ends with the test.
// It skips the test where PostgreSQL is not installed.
func Start(t *testing.T) string {
	t.Helper()
	programs := findPrograms(t)
	folder, err := os.MkdirTemp("", "pg") // the test's own folder can be too long a path for a socket
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(folder)) })
	check(t, os.WriteFile(filepath.Join(folder, "password"), []byte(Password), 0o644))
	attributes := unprivileged(t, folder)
	command := func(name string, args ...string) *exec.Cmd {
		c := exec.Command(filepath.Join(programs, name), args...)
		c.Dir, c.SysProcAttr = folder, attributes
		return c
	}
	initialise := command("initdb", "-D", "data", "-U", "orbpipe", "--pwfile", "password",
		"-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync")
	printed, err := initialise.CombinedOutput()
	if err != nil {
		t.Fatalf("initdb: %v\n%s", err, printed)
	}
	server := command("postgres", "-D", "data", "-k", folder, "-p", "5432", "-c", "listen_addresses=", "-F")
	log, err := server.StderrPipe()
	check(t, err)
	check(t, server.Start())
	t.Cleanup(func() {
		check(t, server.Process.Signal(syscall.SIGQUIT))
		_ = server.Wait() // its status only says how it was stopped
	})
	awaitReady(t, log)
	target := url.URL{
		Scheme: "postgres", User: url.UserPassword("orbpipe", Password), Path: "/postgres",
		RawQuery: "port=5432&host=" + url.QueryEscape(folder),
	}
	return target.String()
}

func findPrograms(t *testing.T) string {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // where Debian keeps it
	if len(found) == 0 {
		t.Skip("PostgreSQL's initdb and postgres are not installed")
	}
	return filepath.Dir(found[len(found)-1])
}

// unprivileged hands the folder to the user nobody if this is root, as whom the server will not run.
func unprivileged(t *testing.T, folder string) *syscall.SysProcAttr {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	check(t, err)
	uid, err := strconv.Atoi(nobody.Uid)
	check(t, err)
	gid, err := strconv.Atoi(nobody.Gid)
	check(t, err)
	check(t, os.Chown(folder, uid, gid))
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
}

func awaitReady(t *testing.T, log io.Reader) {
	var printed []string
	for lines := bufio.NewScanner(log); lines.Scan(); printed = append(printed, lines.Text()) {
		if strings.Contains(lines.Text(), "ready to accept connections") {
			go func() { _, _ = io.Copy(io.Discard, log) }() // or the server would block on its log
			return
		}
	}
	t.Fatalf("the server has ended:\n%s", strings.Join(printed, "\n"))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
