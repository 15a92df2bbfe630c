package inbox

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// Host is what a source with a state needs to know of its chain.
type Host interface {
	input.Host
	Outline() input.Chain
}

// Keeping holds the options of a source that goes on where its last run stopped.
type Keeping struct {
	State string
	// Drain ends the stream once all that is there has been read.
	Drain  bool
	MaxGap time.Duration
	Host   Host
}

// session is one run of such a source: its state, and the steps that read nothing.
type session struct {
	feed    *pipe.Feed
	chain   input.Chain
	state   *state
	clock   input.LiveClock
	horizon input.Horizon
	ticked  bool // time has been marked since the last commit
}

// open restores the graph from the state. Holds says that the graph may hold rows between commits.
func (s *session) open(k Keeping, source string, inode uint64, holds bool) (err error) {
	if s.state, err = openState(k.State, source, inode); err != nil {
		return err
	}
	chain := maker{text: s.chain.Text}
	if holds {
		chain.remembers = 1
	}
	if err := s.state.adopt(chain); err != nil {
		return err
	}
	s.horizon = input.Horizon{MaxGap: k.MaxGap, Latest: pipe.NoTime}
	if s.state.clock != "" {
		saved, err := hex.DecodeString(s.state.clock)
		if errors.Join(err, pipe.Decode(saved, s.describeTime)) != nil {
			return fmt.Errorf("%s: %w; %s", k.State, pipe.ErrDamaged, s.state.afresh())
		}
	}
	return s.feed.Restore(s.state.store)
}

func (s *session) close() {
	if s.state != nil {
		_ = s.state.store.Close() // each commit has been synced
	}
}

func (s *session) describeTime(c *pipe.Codec) {
	pipe.CodeInt(c, &s.horizon.Latest)
	s.clock.Checkpoint(c)
}

// save commits the graph's changes, and the steps up to a number.
func (s *session) save(finished int64, at position, changes []pipe.Change) error {
	next := progress{checkpoint: s.state.checkpoint, finished: finished, at: at}
	if s.state.chain.remembers != 0 {
		next.clock = hex.EncodeToString(pipe.Encode(nil, s.describeTime))
	}
	s.ticked = false
	return s.state.commit(next, changes)
}

// saveTicks commits the time that has been marked, since the results of the next step may depend on it.
func (s *session) saveTicks() error {
	if !s.ticked || s.state.chain.remembers == 0 {
		return nil
	}
	changes, err := s.feed.Checkpoint()
	if err != nil {
		return err
	}
	return s.save(s.state.finished, s.state.at, changes)
}

func (s *session) newID(format string, args ...any) string {
	sum := sha256.Sum256(fmt.Appendf([]byte(s.state.id+" "), format, args...))
	return hex.EncodeToString(sum[:16])
}

// record plans and saves a step that is not a file. Its output is named after the present time.
func (s *session) record(next step, stem string) (step, error) {
	next.id = s.newID("step %d", s.state.planned()+1)
	next.alias = stem + "-" + time.Now().UTC().Format("20060102T150405.000000Z") + ".csv"
	next = s.state.plan(next)
	return next, s.state.save()
}

// tick tells the graph that time has passed, if that is due. Any rows that come of it are an input of their own.
func (s *session) tick(silence time.Duration) error {
	next := step{kind: timeStep, time: int64(pipe.NoTime), silence: int64(silence)}
	if mark, due := s.clock.Due(time.Now()); due {
		next.time = int64(mark.Time)
	} else if silence == 0 {
		return nil
	}
	if err := s.passTime(next); err != nil {
		return err
	}
	s.ticked = true
	if empty, err := s.feed.CancelIfEmpty(); empty || err != nil {
		return err
	}
	next, err := s.record(next, "after")
	if err != nil {
		return err
	}
	return s.endTime(next)
}

func (s *session) passTime(t step) error {
	err := s.feed.Begin(pipe.Opening{})
	if err == nil && pipe.Time(t.time) != pipe.NoTime {
		err = s.feed.Mark(pipe.Mark{Kind: pipe.TimeMark, Time: pipe.Time(t.time)})
	}
	if err == nil && t.silence > 0 {
		err = s.feed.Idle(time.Duration(t.silence))
	}
	return err
}

func (s *session) endTime(t step) error {
	return s.end(t, s.state.at, pipe.Mark{Kind: pipe.EndMark, Input: t.input(), Quiet: true})
}

func (t *step) input() *pipe.Input {
	return &pipe.Input{Name: t.alias, ID: t.id, Continues: t.kind != endStep}
}

// end commits a step that is not a file. If it has read rows and fails, that ends the run.
func (s *session) end(t step, at position, mark pipe.Mark) error {
	if err := s.feed.Mark(mark); err != nil {
		return err
	}
	changes, err := s.feed.Checkpoint()
	if err != nil {
		return err
	}
	if failure := mark.Input.Failure; failure != nil && t.kind != timeStep {
		return failure
	} else if failure != nil {
		s.feed.Warn(fmt.Sprintf("%v; the clock waits for the next input", failure))
	}
	return s.save(t.number, at, changes)
}

// resumeTime repeats a step of time, or a drain, that a crash has interrupted. A graph takes nothing after a drain.
func (s *session) resumeTime() (drained bool, err error) {
	if len(s.state.steps) == 0 {
		return false, nil
	}
	switch t := s.state.steps[0]; t.kind {
	case timeStep:
		if err := s.passTime(t); err != nil {
			return false, err
		}
		return false, s.endTime(t)
	case drainStep:
		return true, s.finishDrain(t)
	default:
		return false, nil
	}
}

var errOnlyDrained = errors.New("this run has only finished a --drain that was interrupted; run it again for what is new")

func (s *session) drain() error {
	if err := s.saveTicks(); err != nil {
		return err
	}
	t, err := s.record(step{kind: drainStep}, "after")
	if err != nil {
		return err
	}
	return s.finishDrain(t)
}

func (s *session) finishDrain(t step) error {
	last := t.input()
	changes, err := s.feed.Drain(last)
	if err != nil {
		return err
	}
	if last.Failure != nil {
		return last.Failure
	}
	s.clock, s.horizon.Latest = input.LiveClock{}, pipe.NoTime
	return s.save(t.number, s.state.at, changes)
}
