package output

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	if formats.WritesApproaches(options) {
		return &approachFolder{path: path, options: options, extension: extension}, nil
	}
	f := &folder{path: path, options: options, extension: extension, warn: warn}
	_, f.oneInFile = formats.WritesMessages("", options)
	f.options.Warn = func(message string) { warn(f.closing + message) }
	return f, nil
}

type folder struct {
	path, extension string
	options         formats.WriteOptions
	warn            func(string)
	names           namer
	oneInFile       bool // a file holds one message, so an input may need a series of files

	schema  *pipe.Schema
	current *Atomic   // the output of the input at hand, whose name comes only with its end
	more    *overflow // its further files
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
	more  *overflow
}

// pathOf gives the path of an input's output, or of the first in its series.
func (f *folder) pathOf(name string) string {
	if f.oneInFile && looksInSeries.MatchString(name) {
		return filepath.Join(f.path, name+f.extension)
	}
	return filepath.Join(f.path, outputName(name, f.extension))
}

// nth gives the path of the n-th file, from 1, of the series that starts at a path.
func (f *folder) nth(path string, n int) string {
	return inSeries(strings.TrimSuffix(path, f.extension), n, f.extension)
}

func (*folder) Reopens() bool { return true }

// Written implements pipe.Replacer.
func (f *folder) Written(name string) (time.Time, bool) {
	info, err := os.Stat(f.pathOf(strings.TrimPrefix(name, input.InFolder)))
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
	f.more = &overflow{fileSet: fileSet{folder: f.path}, first: f.current}
	options := f.options
	if f.oneInFile {
		options.EndFile = f.more.endFile
	}
	if f.writer, err = formats.NewWriter(f.more, "", *f.schema, options); err != nil {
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
		f.more.Discard()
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
	f.ended = append(f.ended, result{input: in, path: f.pathOf(place)})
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
	if err := checkPlace(r.input, r.path); err != nil {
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
	for i := range f.more.objects {
		if err := checkPlace(r.input, f.nth(r.path, i+2)); err != nil {
			return &pipe.DataError{Place: place, Cause: err}
		}
	}
	r.file, r.more, f.current = f.current, f.more, nil
	r.file.path = r.path
	r.file.inheritPermissions()
	return nil
}

// checkPlace finds the faults that an input's name causes. They fail that input alone.
func checkPlace(in *pipe.Input, path string) error {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, syscall.ENAMETOOLONG) || len(filepath.Base(path)) > maxNameBytes:
		return errors.New("the name of its output would be too long")
	case errors.Is(err, syscall.ENOTDIR) || err == nil && old.IsDir():
		return fmt.Errorf("its output %s clashes with the name of a folder", path)
	}
	if source, _ := os.Stat(in.Name); in.ID == "" && os.SameFile(source, old) {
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
		did, err := f.publish(r)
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
			r.more.Discard()
		}
	}
	f.ended = nil
}

func (f *folder) syncEnded() error {
	var syncs errgroup.Group
	syncs.SetLimit(syncsAtOnce)
	failures := make([]error, len(f.ended)) // so that the first input's is told, whichever comes first
	for i, r := range f.ended {
		if r.file != nil {
			syncs.Go(func() error {
				failures[i] = cmp.Or(r.file.Sync(), r.more.Sync())
				return nil
			})
		}
	}
	_ = syncs.Wait() // always nil
	return cmp.Or(failures...)
}

// publish renames the output of a good input into place. The first of a series comes last, as it stands for them all.
// If a changed input now gives less or nothing, the rest of its earlier output would pass for current, so that is hidden.
func (f *folder) publish(r result) (changed bool, err error) {
	if r.file == nil || r.input.Failure != nil {
		if r.input.ID == "" || errors.Is(r.input.Failure, input.ErrWithdrawn) {
			return false, nil
		}
		return f.hideFrom(r.path, 1)
	}
	if err := MakeFolder(filepath.Dir(r.path)); err != nil {
		return false, err
	}
	if err := f.publishMore(r.path, r.more); err != nil {
		return true, err
	}
	if _, err := f.hideFrom(r.path, len(r.more.objects)+2); err != nil {
		return true, err
	}
	_ = os.Remove(stalePath(r.path)) // there is seldom one
	return true, r.file.rename(r.path)
}

func (f *folder) publishMore(first string, more *overflow) error {
	for i := range more.objects {
		path := f.nth(first, i+2)
		_ = os.Remove(stalePath(path)) // there is seldom one
		if err := more.rename(i, path); err != nil {
			return err
		}
	}
	return nil
}

func stalePath(path string) string {
	folder, name := filepath.Split(path)
	return filepath.Join(folder, "."+name+".stale")
}

// hideFrom hides a series from its n-th file on. It starts at the end, so that a crash leaves no hole in the series.
func (f *folder) hideFrom(first string, n int) (changed bool, err error) {
	var paths []string
	for ; n == 1 || f.oneInFile; n++ {
		if info, err := os.Lstat(f.nth(first, n)); err == nil && !info.IsDir() {
			paths = append(paths, f.nth(first, n))
		} else if n > 1 { // a crash may have come before the first
			break
		}
	}
	for _, path := range slices.Backward(paths) {
		err := os.Rename(path, stalePath(path))
		if errors.Is(err, syscall.ENAMETOOLONG) {
			err = os.Remove(path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return true, WriteError(path, err)
		}
	}
	return len(paths) > 0, nil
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
	if err := f.more.Sync(); err != nil {
		return err
	}
	if err := f.publishMore(f.current.path, f.more); err != nil {
		return err
	}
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
