package output

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// sameApproach is how far the time of an approach may move from one screening to the next. Two objects in different
// planes meet at most twice in a revolution, and so over 40 minutes apart.
const sameApproach = 15 * time.Minute

// approachName is the stem of a file's name: two objects, and when they meet.
type approachName struct {
	pair string
	time time.Time
}

func parseApproach(stem string) (name approachName, ok bool) {
	cut := strings.LastIndexByte(stem, '_')
	stamp, _, _ := strings.Cut(stem[cut+1:], "~")
	t, err := time.Parse(formats.ApproachTime, stamp)
	return approachName{stem[:max(cut, 0)], t}, err == nil
}

// approachPaths gives each message the file that an earlier run wrote of the same approach, or else a new one.
func (m *messageFiles) approachPaths() (paths []string, replaced int, err error) {
	entries, err := os.ReadDir(m.folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, WriteError(m.folder, err)
	}
	type earlier struct {
		file string
		time time.Time
	}
	byPair, inUse := map[string][]earlier{}, map[string]bool{}
	for _, entry := range entries {
		inUse[strings.ToLower(entry.Name())] = true
		stem, ours := strings.CutSuffix(entry.Name(), m.extension)
		if name, ok := parseApproach(stem); ok && ours && entry.Type().IsRegular() {
			byPair[name.pair] = append(byPair[name.pair], earlier{entry.Name(), name.time})
		}
	}
	type match struct {
		message int
		file    string
		gap     time.Duration
	}
	var matches []match
	stems := make([]string, len(m.objects))
	for i, object := range m.objects {
		name, _ := parseApproach(object) // the format wrote it
		name.pair = safeName(name.pair)
		stems[i] = name.pair + "_" + name.time.Format(formats.ApproachTime)
		for _, old := range byPair[name.pair] {
			if gap := old.time.Sub(name.time).Abs(); gap <= sameApproach {
				matches = append(matches, match{i, old.file, gap})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.gap, b.gap) })
	paths, taken := make([]string, len(stems)), map[string]bool{}
	for _, best := range matches {
		if paths[best.message] == "" && !taken[best.file] {
			paths[best.message], taken[best.file] = filepath.Join(m.folder, best.file), true
		}
	}
	for i, stem := range stems {
		for n := 1; paths[i] == ""; n++ {
			if file := inSeries(stem, n, m.extension); !inUse[strings.ToLower(file)] {
				paths[i], inUse[strings.ToLower(file)] = filepath.Join(m.folder, file), true
			}
		}
	}
	return paths, len(taken), nil
}

// approachFolder is sink --dir for close approaches. An input's messages appear once it has ended well, and are named
// after their approaches, since the inputs of a screening have the same names on every run.
type approachFolder struct {
	path, extension string
	options         formats.WriteOptions

	schema  pipe.Schema
	current *messageFiles // of the input at hand
	writer  formats.Writer
	ended   []endedApproaches
}

type endedApproaches struct {
	input *pipe.Input
	files *messageFiles
}

func (*approachFolder) Reopens() bool { return true }

func (f *approachFolder) Open(schema pipe.Schema) error {
	Sweep(f.path)
	f.schema = schema
	return f.end(new(pipe.Input))
}

func (f *approachFolder) Write(batch *pipe.Batch) (err error) {
	if batch.Len() == 0 {
		return nil
	}
	if f.current == nil {
		files := &messageFiles{fileSet: fileSet{folder: f.path}, extension: f.extension, approaches: true}
		options := f.options
		options.EndFile = files.endFile
		if f.writer, err = formats.NewWriter(files, "", f.schema, options); err == nil {
			f.current = files
		}
	}
	if err == nil {
		err = f.writer.Write(batch)
	}
	return writerFault(f.path, pipe.Place{File: batch.Stamp(0).Place.File}, err)
}

func (f *approachFolder) Mark(mark pipe.Mark) error {
	if mark.Kind != pipe.EndMark {
		return nil
	}
	if err := f.end(mark.Input); err != nil || len(f.ended) < maxUnpublished {
		return err
	}
	return f.Flush()
}

// end puts the messages so far in line to be published.
func (f *approachFolder) end(input *pipe.Input) error {
	if f.current == nil {
		return nil
	}
	f.ended, f.current = append(f.ended, endedApproaches{input, f.current}), nil
	if input.Failure != nil {
		return nil
	}
	return WriteError(f.path, f.writer.Close())
}

// Flush publishes the messages of inputs without an ID, since no source will call Commit for them.
func (f *approachFolder) Flush() error {
	if len(f.ended) > 0 && f.ended[0].input.ID == "" {
		return f.Commit()
	}
	return nil
}

func (f *approachFolder) Commit() error {
	defer f.dropEnded()
	for _, e := range f.ended {
		if e.input.Failure == nil {
			if err := e.files.Publish(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *approachFolder) dropEnded() {
	for _, e := range f.ended {
		e.files.Discard()
	}
	f.ended = nil
}

// Close makes the folder even if there is nothing to warn of.
func (f *approachFolder) Close(failure error) error {
	defer f.dropEnded()
	if err := f.end(&pipe.Input{Failure: failure}); err != nil || failure != nil {
		return cmp.Or(err, f.Flush())
	}
	return cmp.Or(MakeFolder(f.path), f.Commit())
}
