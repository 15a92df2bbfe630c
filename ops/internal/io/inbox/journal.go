package inbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The state file's first line. docs/unattended.md describes the rest.
const (
	stateMagic   = "orbpipe-state "
	stateVersion = "1"
)

// outcome is what became of a file, and the first word of its line.
type outcome string

const (
	done   outcome = "done"
	failed outcome = "failed"
	// moved is a bad file that lies in the --failed folder, under the entry's name.
	moved outcome = "moved"
	// gone takes back an earlier line.
	gone outcome = "gone"
)

// version identifies a file's content, by its size and modification time.
type version struct {
	size     int64
	modified int64 // nanoseconds since 1970
}

func versionOf(info fs.FileInfo) version { return version{info.Size(), info.ModTime().UnixNano()} }

type entry struct {
	outcome outcome
	version version
	reason  string
}

// journal is the content of a state file.
type journal struct {
	id     string // is part of every input's ID, so that writers take the files of a new state as new
	folder string
	inode  uint64 // of the folder
	files  map[string]entry
	aside  map[string]entry // the entries that are moved
	lines  int              // about files, including those that later lines override
	torn   bool             // a crash has left part of a line
}

func newJournal(size int) *journal {
	return &journal{files: make(map[string]entry, size), aside: map[string]entry{}}
}

func (j *journal) apply(name string, e entry) {
	j.lines++
	switch e.outcome {
	case gone:
		delete(j.files, name)
	case moved:
		j.aside[name] = e
	default:
		j.files[name] = e
	}
}

// marshal gives the text of the journal with one line for each file.
func (j *journal) marshal() []byte {
	text := fmt.Appendf(nil, "%s%s\nfolder %s %d %q\n", stateMagic, stateVersion, j.id, j.inode, j.folder)
	for _, entries := range []map[string]entry{j.aside, j.files} {
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			text = appendEntry(text, name, entries[name])
		}
	}
	return text
}

func appendEntry(text []byte, name string, e entry) []byte {
	text = append(append(text, e.outcome...), ' ')
	text = append(strconv.AppendInt(text, e.version.size, 10), ' ')
	text = append(strconv.AppendInt(text, e.version.modified, 10), ' ')
	text = strconv.AppendQuote(text, name)
	if e.reason != "" {
		text = strconv.AppendQuote(append(text, ' '), e.reason)
	}
	return append(text, '\n')
}

// parseJournal takes text that is not empty. It skips what an interrupted write can leave: a last
// line without its end and, after a power cut, lines with zeros in them. Their files are read again.
func parseJournal(text string) (*journal, error) {
	first, text, _ := strings.Cut(text, "\n")
	number, ok := strings.CutPrefix(strings.TrimSuffix(first, "\r"), stateMagic)
	if !ok {
		return nil, errors.New("it is not a state file of orbpipe, so it is left as it is")
	}
	if number != stateVersion {
		return nil, fmt.Errorf("its format is version %.20s, and this orbpipe knows only version %s", number, stateVersion)
	}
	j := newJournal(strings.Count(text, "\n"))
	second, text, whole := strings.Cut(text, "\n")
	if _, err := fmt.Sscanf(second, "folder %s %d %q", &j.id, &j.inode, &j.folder); err != nil || !whole {
		return nil, errors.New("line 2 is damaged")
	}
	at := 2
	for line := range strings.Lines(text) {
		at++
		if !strings.HasSuffix(line, "\n") || strings.Contains(line, "\x00") {
			j.torn = true
			continue
		}
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		name, e, ok := parseEntry(line)
		if !ok {
			return nil, fmt.Errorf("line %d is damaged; if you remove it, its file is read again", at)
		}
		j.apply(name, e)
	}
	return j, nil
}

func parseEntry(line string) (name string, e entry, ok bool) {
	word, line, _ := strings.Cut(line, " ")
	size, line, _ := strings.Cut(line, " ")
	modified, line, _ := strings.Cut(line, " ")
	quoted, _ := strconv.QuotedPrefix(line) // without one, Unquote fails
	var faults [4]error
	e.version.size, faults[0] = strconv.ParseInt(size, 10, 64)
	e.version.modified, faults[1] = strconv.ParseInt(modified, 10, 64)
	name, faults[2] = strconv.Unquote(quoted)
	if reason := line[len(quoted):]; reason != "" {
		e.reason, faults[3] = strconv.Unquote(strings.TrimPrefix(reason, " "))
	}
	e.outcome = outcome(word)
	known := e.outcome == done || e.outcome == failed || e.outcome == moved || e.outcome == gone
	return name, e, known && name != "" && errors.Join(faults[:]...) == nil
}
