package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/spill"
	"orbpipe/pipe"
)

// NewAppender gives a sink that adds to a file at each commit, and whenever live input goes quiet.
// Each addition is whole or absent, whatever crashes. Columns are matched to the file's by name.
func NewAppender(path string, options formats.WriteOptions) (pipe.Sink, error) {
	if stream, err := streamOrCheck(path, options); stream != nil || err != nil {
		return stream, err
	}
	if err := formats.CheckAppender(path, options); err != nil {
		return nil, err
	}
	return &appender{path: path, options: options}, nil
}

type appender struct {
	path    string
	options formats.WriteOptions

	columns pipe.Schema // the file's
	header  []byte
	started bool
	writer  formats.Writer // of the staged rows, while there are any
	mapping columnMapping

	staged      spill.Bytes // rows that are not yet in the file
	needsHeader bool        // the file is to get a header, even if no rows come

	earlier   []string // the inputs in the ledger when the run began
	ended     []string // inputs since the last commit
	committed []string // inputs of the last commit, which the source has recorded by the next
	recovered bool
}

// recoverOnce cuts off an append that a crash interrupted, even in a run that adds nothing.
func (a *appender) recoverOnce() error {
	if a.recovered {
		return nil
	}
	a.recovered = true
	Sweep(filepath.Dir(followLinks(a.path)))
	if _, err := os.Stat(ledgerPath(a.path)); err != nil {
		return nil
	}
	return withAppendTarget(a.path, func(g *appendTarget) error {
		a.earlier = g.ids
		return nil
	})
}

// hasInput implements deduplicator.
func (a *appender) hasInput(id string) (bool, error) {
	err := a.recoverOnce()
	at := slices.Index(a.earlier, id)
	if at >= 0 {
		a.earlier = slices.Delete(a.earlier, at, at+1)
	}
	return at >= 0, err
}

func (*appender) Reopens() bool { return true }

func (a *appender) Open(schema pipe.Schema) (err error) {
	if !a.started {
		if err := a.start(schema); err != nil {
			return err
		}
		a.started, a.needsHeader = true, true
	}
	a.mapping = columnMapping{}
	if len(a.header) == 0 { // each line names its own columns
		a.columns = schema
		return a.closeWriter()
	}
	if !schema.Equal(a.columns) {
		a.mapping, err = matchHeader(schema, a.columns, a.path)
	}
	return err
}

func (a *appender) closeWriter() error {
	if a.writer == nil {
		return nil
	}
	writer := a.writer
	a.writer = nil
	return writer.Close()
}

// start takes the columns of the file, or else those of the stream.
func (a *appender) start(schema pipe.Schema) error {
	if err := a.recoverOnce(); err != nil {
		return err
	}
	return withAppendTarget(a.path, func(g *appendTarget) error {
		if err := a.useColumns(schema); err != nil || g.startsWith(a.header) {
			return err
		}
		reader, err := formats.NewReader(io.NewSectionReader(g.file, 0, g.size), formats.Origin{Name: a.path})
		if err == nil && a.useColumns(reader.Schema()) == nil && g.startsWith(a.header) {
			return nil
		}
		return a.errOtherHeader()
	})
}

var errOtherHeader = errors.New("it does not start with a header that sink would write")

func (a *appender) errOtherHeader() error {
	return fmt.Errorf("cannot append to %s: %w; move it away, or rewrite it with sink", a.path, errOtherHeader)
}

func (a *appender) useColumns(schema pipe.Schema) error {
	var header bytes.Buffer
	writer, err := formats.NewWriter(&header, a.path, schema, a.options)
	if err == nil {
		err = writer.Close()
	}
	a.columns, a.header = schema, header.Bytes()
	return err
}

func (a *appender) Write(batch *pipe.Batch) (err error) {
	if a.writer == nil {
		if a.writer, err = formats.NewAppender(&a.staged, a.path, a.columns, a.options); err != nil {
			return err
		}
	}
	return a.mapping.write(batch, a.writer.Write)
}

func (a *appender) Mark(mark pipe.Mark) error {
	if mark.Kind == pipe.EndMark && mark.Input.ID != "" {
		a.ended = append(a.ended, mark.Input.ID)
	}
	return nil
}

// Flush saves the rows of a live feed. Those of inputs with IDs wait for Commit, which also records the IDs.
func (a *appender) Flush() error {
	if len(a.ended) > 0 {
		return nil
	}
	return a.save(nil)
}

func (a *appender) Commit() error {
	if err := a.recoverOnce(); err != nil {
		return err
	}
	err := a.save(a.committed)
	a.committed, a.ended = a.ended, nil
	return err
}

// save adds the staged rows to the file, and their inputs to the ledger. It drops from the ledger the inputs that the
// source has recorded as done.
func (a *appender) save(recorded []string) error {
	if err := a.closeWriter(); err != nil {
		return err
	}
	length, wanted := a.staged.Len(), a.needsHeader || a.staged.Len() > 0
	if _, err := os.Stat(ledgerPath(a.path)); !wanted && (len(recorded)+len(a.ended) == 0 || err != nil) {
		return nil
	}
	defer a.staged.Reset()
	a.needsHeader = false
	return withAppendTarget(a.path, func(g *appendTarget) error {
		ids := slices.DeleteFunc(slices.Clone(g.ids), func(id string) bool {
			return slices.Contains(recorded, id) || slices.Contains(a.ended, id)
		})
		ids = append(ids, a.ended...)
		if length == 0 && (g.size > 0 || !wanted) {
			return g.writeLedger(ids, nil)
		}
		lead, err := a.preamble(g)
		if err != nil {
			return err
		}
		return g.add(io.MultiReader(bytes.NewReader(lead), a.staged.Section(0, length)), int64(len(lead))+length, ids)
	})
}

// preamble gives what must come before the next row: the header, the end of a line, or nothing.
func (a *appender) preamble(g *appendTarget) ([]byte, error) {
	if g.size == 0 {
		return a.header, nil
	}
	if !g.startsWith(a.header) {
		return nil, a.errOtherHeader()
	}
	if formats.IsPacked(a.path, a.options) {
		return nil, nil
	}
	if ended, err := g.endsLine(); ended || err != nil {
		return nil, err
	}
	return []byte{'\n'}, nil
}

func (a *appender) Close(error) error {
	a.staged.Reset()
	return nil
}
