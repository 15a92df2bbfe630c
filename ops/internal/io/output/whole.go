package output

import (
	"context"
	"errors"
	"fmt"
	"time"

	"orbpipe/ops/internal/io/spill"
	"orbpipe/pipe"
)

// WholeInputs holds back the tuples of each input until it has ended well, so that a sink which
// cannot take anything back never sees part of a bad file, nor its columns.
func WholeInputs(sink pipe.Sink) pipe.Sink { return &wholeInputs{inner: sink} }

// deduplicator is a sink that knows which inputs it committed just before a crash.
type deduplicator interface {
	hasInput(id string) (bool, error)
}

// beginner is a sink that must know an input before its tuples.
type beginner interface {
	BeginInput(input *pipe.Input) error
}

type wholeInputs struct {
	inner  pipe.Sink
	schema *pipe.Schema // of the tuples held
	rows   spill.Rows
	// The end of the input whose tuples are held. It waits for the next call, since another
	// branch of the graph may yet fail the input.
	ended pipe.Mark

	opened  *pipe.Schema // as inner knows it
	mapping columnMapping
}

func (*wholeInputs) Reopens() bool { return true }

func (w *wholeInputs) WaitUntil(ctx context.Context) {
	if waiter, ok := w.inner.(pipe.Waiter); ok {
		waiter.WaitUntil(ctx)
	}
}

func (w *wholeInputs) Open(schema pipe.Schema) error {
	err := w.passAll()
	w.schema = &schema
	return err
}

func (w *wholeInputs) Write(batch *pipe.Batch) error {
	if err := w.passEnded(); err != nil {
		return err
	}
	return w.rows.Add(batch)
}

func (w *wholeInputs) Mark(mark pipe.Mark) error {
	switch {
	case mark.Kind == pipe.EndMark:
		return w.end(mark)
	case mark.Quiet:
		return nil
	}
	// An acknowledging source marks time only between inputs, so what is held belongs to none.
	if err := w.passAll(); err != nil {
		return err
	}
	return w.inner.Mark(mark)
}

func (w *wholeInputs) end(mark pipe.Mark) (err error) {
	if err := w.passEnded(); err != nil {
		return err
	}
	drop := mark.Input.Failure != nil
	if sink, ok := w.inner.(deduplicator); ok && !drop {
		drop, err = sink.hasInput(mark.Input.ID)
	}
	if err == nil && !drop {
		err = w.openInner()
		if isDataError(err) {
			err = fmt.Errorf("%s: %w", mark.Input.Name, err)
		}
	}
	if drop || err != nil {
		w.rows.Reset()
	}
	w.ended = mark
	return err
}

func isDataError(err error) bool {
	_, is := errors.AsType[*pipe.DataError](err)
	return is
}

// openInner readies the sink for the tuples held.
func (w *wholeInputs) openInner() (err error) {
	w.mapping = columnMapping{}
	if w.schema == nil || w.opened != nil && (w.rows.End() == 0 || w.opened.Equal(*w.schema)) {
		return nil
	}
	if w.opened != nil && !reopens(w.inner) {
		w.mapping, err = matchHeader(*w.schema, *w.opened, writtenHeader)
		return err
	}
	w.opened = nil
	if err := w.inner.Open(*w.schema); err != nil {
		return err
	}
	w.opened = w.schema
	return nil
}

const writtenHeader = "the header already written"

func reopens(sink pipe.Sink) bool {
	reopener, ok := sink.(pipe.Reopener)
	return ok && reopener.Reopens()
}

// passEnded passes on the input that has ended, unless it has failed.
func (w *wholeInputs) passEnded() error {
	mark := w.ended
	w.ended = pipe.Mark{}
	if mark.Kind == pipe.NoMark {
		return nil
	}
	if mark.Input.Failure != nil {
		w.rows.Reset()
		return nil
	}
	if sink, ok := w.inner.(beginner); ok {
		if err := sink.BeginInput(mark.Input); err != nil {
			return err
		}
	}
	err := w.passRows()
	if isDataError(err) {
		mark.Input.Failure = err // the runner would blame the input that follows
		return nil
	} else if err != nil {
		return err
	}
	return w.inner.Mark(mark)
}

// passAll also passes on the tuples that came between inputs.
func (w *wholeInputs) passAll() error {
	if err := w.passEnded(); err != nil || w.rows.End() == 0 {
		return err
	}
	if err := w.openInner(); err != nil {
		w.rows.Reset()
		return err
	}
	return w.passRows()
}

func (w *wholeInputs) passRows() error {
	defer w.rows.Reset()
	return eachBatch(w.rows.Section(0, w.rows.End()), func(batch *pipe.Batch) error {
		return w.mapping.write(batch, w.inner.Write)
	})
}

func (w *wholeInputs) Flush() error {
	if err := w.passEnded(); err != nil {
		return err
	}
	return w.inner.Flush()
}

func (w *wholeInputs) Idle(silence time.Duration) error {
	if sink, ok := w.inner.(pipe.IdleSink); ok {
		return sink.Idle(silence)
	}
	return nil
}

func (w *wholeInputs) Commit() error {
	if err := w.passEnded(); err != nil {
		return err
	}
	return w.inner.Commit()
}

func (w *wholeInputs) Close(failure error) error {
	defer w.rows.Reset()
	if failure != nil {
		return w.inner.Close(failure)
	}
	err := w.passAll()
	if err == nil {
		err = w.inner.Commit()
	}
	return errors.Join(err, w.inner.Close(err))
}
