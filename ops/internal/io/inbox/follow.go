package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
	"strings"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/output"
	"orbpipe/pipe"
)

// minStretch is the least time between two commits of a followed file that has gone quiet.
const minStretch = 250 * time.Millisecond

// Follow is input.Follow with a state. It cuts the file into stretches, each an input that is committed. A later run
// parses the file from its start, which works for any format, and skips the records that have counted.
type Follow struct {
	Path    string
	Options formats.ReadOptions
	Keeping
}

// Traits implements pipe.Source.
func (*Follow) Traits() pipe.Traits {
	return pipe.Traits{Live: true, Stoppable: true, Acknowledges: true, Resumes: true, Idles: true}
}

// follower is the state of a running Follow.
type follower struct {
	*Follow
	session
	tail   *input.Tail
	schema *pipe.Schema

	at, before   position // of the reader, after and before its latest record
	unsure       bool     // the rows to skip have yet to show that this is the same file
	text         []byte   // a buffer
	skip         int64    // the records of this file that earlier runs have committed
	faults       []fault
	batch        *pipe.Batch // yet to be sent
	begun        time.Time   // of the stretch at hand, or zero
	ended, heard time.Time   // the last stretch, and its last record
	idled        time.Time
}

// fault is a record that the reader has refused.
type fault struct {
	record []byte
	cause  *pipe.DataError
}

// Run implements pipe.Source.
func (s *Follow) Run(ctx context.Context, feed *pipe.Feed) error {
	lock, err := output.LockState(s.State, lockedMessage)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }() // the end of the process unlocks it too
	f := &follower{Follow: s, batch: new(pipe.Batch), heard: time.Now()}
	f.feed, f.chain, f.clock.Backlog = feed, s.Host.Outline(), true
	defer f.close()
	// The file itself may be a link that rotation points elsewhere.
	path := filepath.Join(input.RealPath(filepath.Dir(s.Path)), filepath.Base(s.Path))
	if err := f.open(s.Keeping, path, 0, true); err != nil {
		return err
	}
	if drained, err := f.resumeTime(); err != nil || drained && s.Drain && f.isAllRead() {
		return err
	} else if drained {
		return errOnlyDrained
	}
	f.newTail(ctx)
	defer func() { f.tail.Close() }()
	err = f.findPlace()
	for err == nil && ctx.Err() == nil && !f.tail.AtEnd {
		if err = f.readFile(ctx); f.unsure && ctx.Err() == nil {
			f.startOver(ctx)
			err = nil
		}
		f.at, f.skip = position{file: f.at.file + 1}, 0
	}
	if err == nil && ctx.Err() == nil {
		err = f.drain()
	}
	if err != nil {
		return err
	}
	return f.state.saveAndCompact()
}

func (f *follower) isAllRead() bool {
	now, err := contentOf(f.Path, f.state.at.Length+1)
	return err != nil || now == content{f.state.at.Length, f.state.at.Sum}
}

func (f *follower) newTail(ctx context.Context) {
	f.tail = input.NewTail(ctx, f.Path, f.feed.Warn, f.quiet)
	f.tail.ToEnd = f.Drain
}

// findPlace looks for the file that the last run was reading. If no file has its bytes, the followed one may still have
// the rows that have counted, as when a faulty row after them has been mended.
func (f *follower) findPlace() error {
	committed := f.state.at
	last := committed
	if len(f.state.steps) > 0 {
		last = f.state.steps[0].until
	}
	if f.at.file = last.file; last.file == committed.file {
		f.skip = committed.records
	}
	if last.Length == 0 || f.tail.Find(last.Bookmark) {
		return nil
	}
	f.unsure = f.skip > 0
	return f.save(f.state.planned(), committed, nil)
}

var errOtherFile = errors.New("it is not the file that was followed")

// startOver takes the followed file for a new one.
func (f *follower) startOver(ctx context.Context) {
	f.feed.Warn(f.Path + " was truncated or replaced while no run followed it, and the old file is not beside it; " +
		"any rows added to that after the last run are missing")
	f.tail.Close()
	f.newTail(ctx)
	f.tail.UseHeader(f.state.at.Header)
	f.unsure, f.faults = false, nil
}

// readFile reads until the file is rotated or truncated, or the run is to stop.
func (f *follower) readFile(ctx context.Context) error {
	f.tail.Restart()
	origin := formats.Origin{Name: f.Path, Live: true, Options: f.Options, Warn: f.feed.Warn}
	origin.Reject = func(record []byte, cause *pipe.DataError) error {
		f.faults = append(f.faults, fault{append([]byte(nil), record...), cause})
		return nil
	}
	reader, err := formats.NewReader(f.tail, origin)
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	if err := f.openColumns(reader.Schema()); err != nil {
		return err
	}
	for batch := new(pipe.Batch); ; batch.Reset() {
		mark, readErr := reader.Read(batch)
		if ctx.Err() != nil { // the last record may have been cut short
			return f.endStretch(linesStep)
		}
		if err := f.take(batch, mark); err != nil {
			return err
		}
		if readErr != nil || !f.begun.IsZero() && time.Since(f.begun) >= groupTime {
			err = f.endStretch(linesStep)
		}
		if errors.Is(readErr, io.EOF) {
			f.feed.Log().Info("read", "file", f.Path)
			return errors.Join(err, f.checkRepeated())
		} else if err != nil || readErr != nil {
			return errors.Join(err, readErr)
		}
	}
}

// checkRepeated finds a file that gives fewer records than it did, as it may with other options.
func (f *follower) checkRepeated() error {
	if len(f.state.steps) > 0 || f.at.records < f.skip {
		return fmt.Errorf("%s has fewer rows than %s has counted; %s", f.Path, f.State, f.state.afresh())
	}
	return nil
}

// openColumns starts a file. Rotation does not end the input, since a tracklet may span both files. A change of columns
// must end it.
func (f *follower) openColumns(schema pipe.Schema) error {
	changed := f.schema != nil && !f.schema.Equal(schema)
	if changed || len(f.state.steps) > 0 && f.state.steps[0].until.records == 0 {
		if err := errors.Join(f.begin(), f.endStretch(endStep)); err != nil {
			return err
		}
	}
	f.schema = &schema
	return f.feed.Open(schema, pipe.Place{File: f.Path})
}

// take passes on records in the order of their lines, which does not depend on how they came in batches.
func (f *follower) take(batch *pipe.Batch, mark pipe.Mark) (err error) {
	for i := 0; err == nil && (i < batch.Len() || len(f.faults) > 0); {
		if len(f.faults) > 0 && (i == batch.Len() || f.faults[0].cause.Place.Line < batch.Stamp(i).Place.Line) {
			err = f.count(nil, func() error { return f.reject(f.faults[0]) })
			f.faults = f.faults[1:]
		} else {
			f.text = batch.Row(i).AppendCSV(f.text[:0])
			err = f.count(f.text, func() error { return f.addRow(batch.Row(i), batch.Stamp(i)) })
			i++
		}
	}
	if err == nil {
		err = f.send()
	}
	if err != nil || mark.Kind == pipe.NoMark {
		return err
	}
	return f.count(nil, func() error {
		if mark.Kind == pipe.EndMark {
			return f.endStretch(endStep)
		}
		return f.feed.Mark(mark)
	})
}

// count uses a record, unless an earlier run has committed it. It ends a stretch where a crashed run ended it.
func (f *follower) count(row []byte, use func() error) error {
	f.before = f.at
	f.at.records, f.at.rowSum = f.at.records+1, int64(crc32.Update(uint32(f.at.rowSum), crc32.IEEETable, row))
	if f.unsure && f.at.records == f.skip {
		if f.unsure = f.at.rowSum != f.state.at.rowSum; f.unsure {
			return errOtherFile
		}
	}
	if f.at.records <= f.skip {
		return nil
	}
	if err := f.begin(); err != nil {
		return err
	}
	if err := use(); err != nil || len(f.state.steps) == 0 {
		return err
	}
	return f.endStretch(linesStep)
}

func (f *follower) begin() error {
	if !f.begun.IsZero() {
		return nil
	}
	f.begun = time.Now()
	if err := f.saveTicks(); err != nil {
		return err
	}
	return f.feed.Begin(pipe.Opening{})
}

func (f *follower) addRow(row pipe.Row, stamp pipe.Stamp) error {
	if f.chain.Remembers {
		if cause := f.horizon.Admit(*f.schema, stamp); cause != nil {
			return f.reject(fault{row.AppendCSV(nil), cause})
		}
	}
	f.batch.AppendRow(row, stamp)
	return nil
}

// reject sets a record aside. If that is not allowed, the run ends with what came before it committed.
func (f *follower) reject(bad fault) error {
	err := f.feed.Reject(bad.record, bad.cause)
	if err != nil {
		f.at = f.before
		return cmp.Or(f.endStretch(linesStep), err)
	}
	return nil
}

func (f *follower) send() error {
	if f.batch.Len() == 0 {
		return nil
	}
	full := f.batch
	f.batch, f.heard = f.feed.Batch(), time.Now()
	return errors.Join(f.clock.Arrive(full), f.feed.Send(full))
}

// endStretch commits the stretch at hand, unless it is one of a crashed run and has further to go.
func (f *follower) endStretch(kind stepKind) (err error) {
	resumed := len(f.state.steps) > 0
	if f.begun.IsZero() || resumed && f.at.records < f.state.steps[0].until.records {
		return nil
	}
	next := step{kind: kind, until: f.at}
	next.until.Bookmark = f.tail.Bookmark()
	if resumed {
		next = f.state.steps[0]
	} else if next, err = f.record(next, strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path))); err != nil {
		return err
	}
	if err := f.send(); err != nil {
		return err
	}
	f.begun, f.ended = time.Time{}, time.Now()
	return f.end(next, next.until, pipe.Mark{Kind: pipe.EndMark, Input: next.input(), Quiet: next.kind == linesStep})
}

// quiet is called while the file has nothing to read.
func (f *follower) quiet() error {
	switch {
	case f.unsure:
		return errOtherFile
	case time.Since(f.ended) < minStretch:
		return nil
	case !f.begun.IsZero():
		return f.endStretch(linesStep)
	case len(f.state.steps) > 0 || time.Since(f.idled) < minStretch:
		return nil
	}
	f.idled = time.Now()
	return f.tick(time.Since(f.heard))
}
