package output

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoTwoInputsShareAnOutputName(t *testing.T) {
	names := []string{"pass"}
	for i := 0; len(names) < 20_000; i++ {
		for _, ending := range []string{".csv", ".CSV", ".tdm", ".gz", ".jsonl", "~", ".7"} {
			names = append(names, names[i]+ending)
		}
	}
	for _, extension := range []string{".csv", ".jsonl", ".csv.gz"} {
		owners := map[string]string{}
		for _, name := range names {
			output := outputName(name, extension)
			if owners[output] != "" {
				t.Fatalf("%s and %s share %s", owners[output], name, output)
			}
			owners[output] = name
		}
	}
}

func TestSweepTakesOnlyAbandonedFiles(t *testing.T) {
	folder := t.TempDir()
	var files [2]*Atomic
	for i := range files {
		var err error
		files[i], err = CreateAtomic(filepath.Join(folder, "out.csv"))
		must(t, err)
	}
	must(t, files[0].file.Close())                                                                      // as a kill would
	must(t, os.WriteFile(filepath.Join(folder, ".orbpipe-5QHXKZ3TNW7JD2MBRC4YVE6LAF.tmp"), nil, 0o666)) // of a release
	Sweep(folder)
	must(t, files[1].Publish())
	if left, _ := os.ReadDir(folder); len(left) != 1 || left[0].Name() != "out.csv" {
		t.Errorf("the folder holds %v", left)
	}
}

func TestReplaceFileKeepsLinksAndPermissions(t *testing.T) {
	folder := t.TempDir()
	target, link := filepath.Join(folder, strings.Repeat("n", 255)), filepath.Join(folder, "link")
	must(t, os.WriteFile(target, []byte("old"), 0o600))
	must(t, os.Symlink(target, link))
	must(t, ReplaceFile(link, []byte("new")))
	info, err := os.Stat(target)
	must(t, err)
	if text, _ := os.ReadFile(target); string(text) != "new" || info.Mode() != 0o600 {
		t.Errorf("the target holds %q, with the mode %v", text, info.Mode())
	}
}

// interrupted leaves a file as an append of "2\n3\n" would that got so far.
func interrupted(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "all.csv")
	must(t, os.WriteFile(path, []byte(content), 0o666))
	info, err := os.Stat(path)
	must(t, err)
	ledger := fmt.Appendf(nil, "orbpipe-append 1\nadding 5 9 %d\ninput earlier\n", Inode(info))
	must(t, os.WriteFile(ledgerPath(path), ledger, 0o666))
	return path
}

func TestInterruptedAppendIsCutOff(t *testing.T) {
	for _, added := range []string{"", "2", "2\n", "2\n3\n", "\x00\x00\x00\x00"} {
		path := interrupted(t, "ts\n1\n"+added)
		must(t, withAppendTarget(path, func(g *appendTarget) error {
			if !slices.Equal(g.ids, []string{"earlier"}) {
				t.Errorf("after %q the ledger holds %q", added, g.ids)
			}
			return g.add(strings.NewReader("4\n"), 2, nil)
		}))
		if text, _ := os.ReadFile(path); string(text) != "ts\n1\n4\n" {
			t.Errorf("after %q the file is %q", added, text)
		}
	}
}

func TestFileEditedAfterAnInterruptedAppendIsLeftAlone(t *testing.T) {
	for _, content := range []string{"ts\n", "ts\n1\n2\n3\nmine\n"} {
		path := interrupted(t, content)
		err := withAppendTarget(path, func(*appendTarget) error { return nil })
		if text, _ := os.ReadFile(path); err == nil || string(text) != content {
			t.Errorf("%q became %q, with the error %v", content, text, err)
		}
	}
}

// FuzzLedger checks that no ledger makes the next run do more to a file than cut off its end, nor anything if it fails.
func FuzzLedger(f *testing.F) {
	f.Add("orbpipe-append 1\nadding 5 9 INODE\ninput earlier\n")
	f.Add("orbpipe-append 1\nadding 9 5 INODE\n")
	f.Add("orbpipe-append 1\nadding -1 9 INODE\ninput")
	f.Fuzz(func(t *testing.T, ledger string) {
		const content = "ts\n1\n2\n"
		path := interrupted(t, content)
		info, err := os.Stat(path)
		must(t, err)
		must(t, os.WriteFile(ledgerPath(path), []byte(strings.ReplaceAll(ledger, "INODE", fmt.Sprint(Inode(info)))), 0o666))
		err = withAppendTarget(path, func(*appendTarget) error { return nil })
		if text, _ := os.ReadFile(path); !strings.HasPrefix(content, string(text)) || err != nil && string(text) != content {
			t.Errorf("the file became %q, with the error %v", text, err)
		}
	})
}
