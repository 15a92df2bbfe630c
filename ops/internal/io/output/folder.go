package output

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

const (
	maxUnpublished = 256
	maxNameBytes   = 255
	syncsAtOnce    = 16 // the file system joins them into one write of its journal
)

// NewFolder gives a sink that writes one file for each input, whole or not at all.
func NewFolder(path string, options formats.WriteOptions, warn func(string)) (pipe.Sink, error) {
	extension, err := formats.Extension(options)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return nil, pipe.Usagef("--dir: %s is a file, not a folder", path)
	}
	f := &folder{path: path, options: options, extension: extension, warn: warn}
	f.options.Warn = func(message string) { warn(f.closing + message) }
	return f, nil
}

type folder struct {
	path, extension string
	options         formats.WriteOptions
	warn            func(string)
	names           namer

	schema  *pipe.Schema
	current *Atomic // the output of the input at hand, whose name comes only with its end
	writer  formats.Writer
	closing string // starts the writer's warnings with the name of its input, once that is known
	ended   []result

	begun, anyEnded bool
}

// result is the output of an input that has ended. The file is nil if the input had failed by then.
type result struct {
	input *pipe.Input
	path  string
	file  *Atomic
}

func (*folder) Reopens() bool { return true }

// Written implements pipe.Replacer.
func (f *folder) Written(name string) (time.Time, bool) {
	info, err := os.Stat(filepath.Join(f.path, outputName(strings.TrimPrefix(name, input.InFolder), f.extension)))
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

func (f *folder) Open(schema pipe.Schema) error {
	err := f.saveLeftOver()
	f.schema = &schema
	return err
}

func (f *folder) begin(place pipe.Place) (err error) {
	if f.current != nil {
		return nil
	}
	if err := MakeFolder(f.path); err != nil {
		return err
	}
	if !f.begun {
		f.begun = true
		Sweep(f.path)
	}
	if f.current, err = createIn(f.path, f.path); err != nil {
		return err
	}
	if f.writer, err = formats.NewWriter(f.current, "", *f.schema, f.options); err != nil {
		f.discard()
	}
	return writerFault(f.path, place, err)
}

// writerFault turns an error of the format into a fault of the input, which is then set aside. Otherwise one file that
// the format cannot hold would stop every later run.
func writerFault(path string, place pipe.Place, err error) error {
	var errno syscall.Errno
	var usage *pipe.UsageError
	if err == nil || errors.As(err, &errno) || errors.As(err, &usage) {
		return WriteError(path, err)
	}
	fault, ok := errors.AsType[*pipe.DataError](err)
	if !ok {
		fault = &pipe.DataError{Cause: err}
	}
	fault.Place = cmp.Or(fault.Place, place)
	return fault
}

func (f *folder) discard() {
	if f.current != nil {
		f.current.Discard()
		f.current = nil
	}
}

func (f *folder) Write(batch *pipe.Batch) error {
	if batch.Len() == 0 {
		return nil
	}
	place := pipe.Place{File: batch.Stamp(0).Place.File}
	if err := f.begin(place); err != nil {
		return err
	}
	return writerFault(f.path, place, f.writer.Write(batch))
}

func (f *folder) Mark(mark pipe.Mark) error {
	if mark.Kind != pipe.EndMark || f.schema == nil && mark.Input.Failure == nil {
		return nil
	}
	if mark.Input.Continues && f.current == nil {
		return nil // a stretch of a stream that gave no rows
	}
	defer f.discard()
	f.anyEnded = true
	in, place := mark.Input, strings.TrimPrefix(mark.Input.Name, input.InFolder)
	if in.ID == "" || !filepath.IsLocal(place) {
		place = f.names.place(in.Name)
	}
	f.ended = append(f.ended, result{input: in, path: filepath.Join(f.path, outputName(place, f.extension))})
	if in.Failure != nil {
		return nil
	}
	if err := f.finish(&f.ended[len(f.ended)-1]); err != nil {
		return err
	}
	if in.ID == "" && len(f.ended) >= maxUnpublished {
		return f.Commit()
	}
	return nil
}

// finish closes the current output, and attaches it to its result.
func (f *folder) finish(r *result) error {
	place := pipe.Place{File: r.input.Name}
	if err := checkPlace(r); err != nil {
		return &pipe.DataError{Place: place, Cause: err}
	}
	if err := f.begin(place); err != nil {
		return err
	}
	f.closing = r.input.Name + ": "
	defer func() { f.closing = "" }()
	if err := f.writer.Close(); err != nil {
		return writerFault(r.path, place, err)
	}
	r.file, f.current = f.current, nil
	r.file.path = r.path
	r.file.inheritPermissions()
	return nil
}

// checkPlace finds the faults that an input's name causes. They fail that input alone.
func checkPlace(r *result) error {
	old, err := os.Stat(r.path)
	switch {
	case errors.Is(err, syscall.ENAMETOOLONG) || len(filepath.Base(r.path)) > maxNameBytes:
		return errors.New("the name of its output would be too long")
	case errors.Is(err, syscall.ENOTDIR) || err == nil && old.IsDir():
		return fmt.Errorf("its output %s clashes with the name of a folder", r.path)
	}
	if source, _ := os.Stat(r.input.Name); r.input.ID == "" && os.SameFile(source, old) {
		return errors.New("its output would replace it; give --dir another folder")
	}
	return nil
}

// Flush publishes the outputs of inputs without an ID, since no source will call Commit for them.
func (f *folder) Flush() error {
	if len(f.ended) > 0 && f.ended[0].input.ID == "" {
		return f.Commit()
	}
	return nil
}

// Commit syncs the files, renames them, and then syncs their folders.
func (f *folder) Commit() error {
	defer f.dropEnded()
	if err := f.syncEnded(); err != nil {
		return err
	}
	changed := map[string]bool{}
	for _, r := range f.ended {
		did, err := r.publish()
		if err != nil {
			return err
		}
		if did {
			changed[filepath.Dir(r.path)] = true
		}
	}
	for path := range changed {
		if err := SyncFolder(path); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) dropEnded() {
	for _, r := range f.ended {
		if r.file != nil {
			r.file.Discard()
		}
	}
	f.ended = nil
}

func (f *folder) syncEnded() error {
	var syncs errgroup.Group
	syncs.SetLimit(syncsAtOnce)
	for _, r := range f.ended {
		if r.file != nil {
			syncs.Go(r.file.Sync)
		}
	}
	return syncs.Wait()
}

// publish renames the output of a good input into place. If a changed input now gives nothing, its earlier output would
// pass for current, so that is renamed to a hidden file.
func (r result) publish() (changed bool, err error) {
	folder, name := filepath.Split(r.path)
	stale := filepath.Join(folder, "."+name+".stale")
	if r.file != nil && r.input.Failure == nil {
		if err := MakeFolder(folder); err != nil {
			return false, err
		}
		_ = os.Remove(stale) // there is seldom one
		return true, r.file.rename(r.path)
	}
	info, err := os.Lstat(r.path)
	if err != nil || info.IsDir() || r.input.ID == "" || errors.Is(r.input.Failure, input.ErrWithdrawn) {
		return false, nil
	}
	err = os.Rename(r.path, stale)
	if errors.Is(err, syscall.ENAMETOOLONG) {
		err = os.Remove(r.path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, WriteError(r.path, err)
}

// saveLeftOver writes the rows that belong to no input, such as those of a window that drains at the end, to a file of
// their own.
func (f *folder) saveLeftOver() error {
	if f.current == nil {
		return nil
	}
	defer f.discard()
	if !f.anyEnded {
		return pipe.Usagef("--dir names each output after its input, but this stream has no #end mark to give that " +
			"name; join the commands with then, without --merge or --sort on several files, or use sink FILE")
	}
	f.current.path = filepath.Join(f.path, "after-"+time.Now().UTC().Format("20060102T150405.000000Z")+f.extension)
	if err := f.writer.Close(); err != nil {
		return WriteError(f.current.path, err)
	}
	f.warn("rows that came after the end of their input are in " + f.current.path)
	return f.current.Publish()
}

// Close keeps, after a failure, the outputs of the listed files that came before it. Outputs of inputs with an ID are
// dropped, since their source reads them again.
func (f *folder) Close(failure error) error {
	defer f.discard()
	defer f.dropEnded()
	if failure != nil {
		return f.Flush()
	}
	return f.saveLeftOver()
}
