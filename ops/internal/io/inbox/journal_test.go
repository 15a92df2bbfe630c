package inbox

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

const header = "orbpipe-state 2\nfolder ID 7 \"/in box\"\n"

func TestJournalSkipsOnlyWhatACrashLeaves(t *testing.T) {
	text := header + "done 1 2 \"a\"\nfailed 3 4 \"b c\" \"why\"\ngone 0 0 \"a\"\ndone 5 6 \"d\" inode=7 read=5 sum=8 as=\"d.2\"\n"
	for cut := len(header); cut <= len(text); cut++ {
		torn, err := parseJournal(text[:cut])
		if err != nil {
			t.Fatalf("cut at %d: %v", cut, err)
		}
		end := strings.LastIndexByte(text[:cut], '\n') + 1
		if whole, _ := parseJournal(text[:end]); !maps.Equal(torn.files, whole.files) || torn.stale != (end != cut) {
			t.Errorf("cut at %d gives %v", cut, torn)
		}
	}
	j, err := parseJournal(text + "done 7\x00\x00\x00 \"e\"\ngone 0 0 \"d\"\n")
	want := map[string]entry{
		"b c": {outcome: failed, version: version{3, 4, 0}, reason: "why"},
		"d":   {outcome: done, version: version{5, 6, 7}, read: content{5, 8}, alias: "d.2"},
	}
	if err != nil || !maps.Equal(j.files, want) || !j.stale || j.folder != "/in box" {
		t.Errorf("got %v, %v", j, err)
	}
	for _, line := range []string{"dome 1 2 \"a\"\n", "done 1 \"a\"\n", "done 1 2 a\n", "done 1 2 \"a\" why\n"} {
		if _, err := parseJournal(header + line); err == nil || !strings.Contains(err.Error(), "line 3") {
			t.Errorf("%q gives %v", line, err)
		}
	}
}

// FuzzJournal checks that whatever is read is the same once it has been written again.
func FuzzJournal(f *testing.F) {
	f.Add(header + "done 1 -2 \"a\\n\\xff\"\nmoved 3 4 \"b\" \"why\"\ngone 0 0 \"c\"\ndone 5")
	f.Add(header + "chain stages=\"od\"\nnext number=1 kind=\"file\"\nnext number=2 name=\"a\"\ncommit finished=1\n")
	f.Fuzz(func(t *testing.T, text string) {
		j, err := parseJournal(text)
		if err != nil {
			return
		}
		again, err := parseJournal(string(j.marshal()))
		if err != nil || !maps.Equal(again.files, j.files) || !maps.Equal(again.aside, j.aside) ||
			again.folder != j.folder || again.stale || again.progress != j.progress || !slices.Equal(again.steps, j.steps) {
			t.Errorf("%v became %v, %v", j, again, err)
		}
	})
}
