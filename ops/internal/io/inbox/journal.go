package inbox

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/io/input"
)

// The state file's first line. docs/unattended.md describes the rest. Version 1 is version 2 without chain, commit and
// next lines, and without named fields.
const (
	stateMagic   = "orbpipe-state "
	stateVersion = "2"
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

// entry is what is known of a file. A name that starts with inDone is that of a file in the --done folder.
type entry struct {
	outcome outcome
	version version
	reason  string
	read    content // the start of the file, whose rows have counted
	alias   string  // the name that writers know it by, if that is not its own
}

const inDone = "/"

func (e *entry) fields() []field {
	return []field{{"inode", &e.version.inode}, {"read", &e.read.length}, {"sum", &e.read.sum}, {"as", &e.alias}}
}

// stepKind says what a step passes to the graph.
type stepKind string

const (
	fileStep  stepKind = "file"
	timeStep  stepKind = "time"  // the passing of time on a quiet feed
	drainStep stepKind = "drain" // the end of the stream
	linesStep stepKind = "lines" // a stretch of a followed file
	endStep   stepKind = "end"   // such a stretch that also ends an input
)

// step is one input. It is recorded before any writer commits it, so that after a crash the next run repeats the same
// inputs, in the same order and under the same IDs.
type step struct {
	kind      stepKind
	number    int64
	id, alias string

	name    string
	version version
	content content
	old     content // its start, which an earlier input has brought

	time, silence int64
	until         position
}

func (s *step) fields() []field {
	return append([]field{
		{"number", &s.number}, {"kind", (*string)(&s.kind)}, {"id", &s.id}, {"name", &s.name}, {"as", &s.alias},
		{"size", &s.version.size}, {"modified", &s.version.modified}, {"node", &s.version.inode},
		{"content", &s.content.length}, {"contentsum", &s.content.sum}, {"old", &s.old.length}, {"oldsum", &s.old.sum},
		{"time", &s.time}, {"silence", &s.silence},
	}, s.until.fields()...)
}

// position is a place in a followed file.
type position struct {
	file    int64 // counts rotations
	records int64 // rows, faulty rows and marks
	rowSum  int64 // CRC-32 of those rows
	input.Bookmark
}

func (p *position) fields() []field {
	return []field{
		{"file", &p.file}, {"records", &p.records}, {"rowsum", &p.rowSum},
		{"inode", &p.Inode}, {"read", &p.Length}, {"sum", &p.Sum},
		{"header", &p.Header}, {"cut", &p.Cut}, {"separators", &p.Separators},
	}
}

// progress is the line that ends a commit.
type progress struct {
	checkpoint int64 // counts the commits that the checkpoint file has
	finished   int64 // the number of the last step that is over
	clock      string
	at         position
}

func (p *progress) fields() []field {
	return append([]field{{"checkpoint", &p.checkpoint}, {"finished", &p.finished}, {"clock", &p.clock}}, p.at.fields()...)
}

// maker is the chain that a state belongs to.
type maker struct {
	text      string
	remembers int64 // 1 or 0
}

func (m *maker) fields() []field { return []field{{"stages", &m.text}, {"remembers", &m.remembers}} }

// journal is the content of a state file.
type journal struct {
	id     string // is part of every input's ID, so that writers take the files of a new state as new
	folder string // or the followed file
	inode  uint64 // of the folder
	chain  maker
	progress
	steps   []step // those that are not finished
	files   map[string]entry
	aside   map[string]entry // the entries that are moved
	aliases map[string]bool
	lines   int  // including those that later lines override
	stale   bool // a crash has left part of a line, or the format is an earlier one
}

func newJournal(size int) *journal {
	return &journal{files: make(map[string]entry, size), aside: map[string]entry{}, aliases: map[string]bool{}}
}

func (j *journal) apply(name string, e entry) {
	j.lines++
	if e.alias != "" {
		j.aliases[e.alias] = true
	}
	switch e.outcome {
	case gone:
		delete(j.files, name)
	case moved:
		j.aside[name] = e
	default:
		j.files[name] = e
	}
}

func (j *journal) advance(p progress) {
	j.lines++
	j.progress = p
	j.steps = slices.DeleteFunc(j.steps, func(s step) bool { return s.number <= p.finished })
}

// planned gives the number of the latest step.
func (j *journal) planned() int64 {
	if len(j.steps) == 0 {
		return j.finished
	}
	return j.steps[len(j.steps)-1].number
}

// marshal gives the text of the journal with one line for each file.
func (j *journal) marshal() []byte {
	text := fmt.Appendf(nil, "%s%s\nfolder %s %d %q\n", stateMagic, stateVersion, j.id, j.inode, j.folder)
	text = appendFields(append(text, "chain"...), j.chain.fields())
	for _, entries := range []map[string]entry{j.aside, j.files} {
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			text = appendEntry(text, name, entries[name])
		}
	}
	text = appendFields(append(text, "commit"...), j.fields())
	for _, s := range j.steps {
		text = appendFields(append(text, "next"...), s.fields())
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
	return appendFields(text, e.fields())
}

// parseJournal takes text that is not empty.
func parseJournal(text string) (*journal, error) {
	first, text, _ := strings.Cut(text, "\n")
	number, ok := strings.CutPrefix(strings.TrimSuffix(first, "\r"), stateMagic)
	if !ok {
		return nil, errors.New("it is not a state file of orbpipe, so it is left as it is")
	}
	if number != "1" && number != stateVersion {
		return nil, fmt.Errorf("its format is version %.20s, and this orbpipe knows only up to %s", number, stateVersion)
	}
	j := newJournal(strings.Count(text, "\n"))
	second, text, whole := strings.Cut(text, "\n")
	if _, err := fmt.Sscanf(second, "folder %s %d %q", &j.id, &j.inode, &j.folder); err != nil || !whole {
		return nil, errors.New("line 2 is damaged")
	}
	j.stale = number != stateVersion
	return j, j.parseLines(text)
}

// parseLines stops at what an interrupted write can leave: a last line without its end or, after a power cut, zeros.
func (j *journal) parseLines(text string) error {
	at := 2
	for line := range strings.Lines(text) {
		at++
		if !strings.HasSuffix(line, "\n") || strings.Contains(line, "\x00") {
			j.stale = true
			break
		}
		if line = strings.TrimSpace(line); line != "" && !j.parseLine(line) {
			return fmt.Errorf("line %d is damaged; if you remove it, its file is read again", at)
		}
	}
	return nil
}

func (j *journal) parseLine(line string) (ok bool) {
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "chain":
		j.chain = maker{}
		ok = parseFields(rest, j.chain.fields())
	case "commit":
		var p progress
		ok = parseFields(rest, p.fields())
		j.advance(p)
	case "next":
		var s step
		if ok = parseFields(rest, s.fields()); s.number > j.planned() {
			j.steps = append(j.steps, s)
		}
		j.lines++
	default:
		name, e, whole := parseEntry(rest)
		e.outcome = outcome(word)
		ok = whole && slices.Contains([]outcome{done, failed, moved, gone}, e.outcome)
		j.apply(name, e)
	}
	return ok
}

func parseEntry(line string) (name string, e entry, ok bool) {
	line, ok = parseValue(line, &e.version.size)
	for _, value := range []any{&e.version.modified, &name, &e.reason} {
		if ok && (value != &e.reason || strings.HasPrefix(line, `"`)) {
			line, ok = parseValue(line, value)
		}
	}
	ok = ok && name != "" && parseFields(line, e.fields())
	return name, e, ok
}
