package predict

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"orbpipe/ops/internal/astro/screen"
	"orbpipe/ops/internal/orbitio/approachrow"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// screenOperator holds its objects until the input ends, since any two of them may meet.
type screenOperator struct {
	options   *screenOptions
	volume    screen.Volume
	earth     *earthflags.Earth
	fleet     *fleet // nil for all against all
	eachInput bool   // the source never ends, so each of its files is screened by itself
	roster    ephemerisrow.Roster
}

func (*screenOperator) Reopens() bool { return true }

func (s *screenOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	return []pipe.Schema{pipe.NewSchema(approachrow.Columns()...)}, s.roster.Open(inputs[0])
}

func (s *screenOperator) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		err := s.roster.Add(batch.Row(i), batch.Stamp(i).Place)
		if fault, ok := errors.AsType[*pipe.DataError](err); ok {
			err = out.Reject(batch.Row(i), fault)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Advance drops time marks, which refer to the input's epochs and not to the approaches.
func (*screenOperator) Advance(pipe.Mark, *pipe.Output) error { return nil }

func (s *screenOperator) EndInput(input *pipe.Input, out *pipe.Output) error {
	switch {
	case !s.eachInput:
		return nil
	case input.Failure != nil:
		s.roster.Members(func(string) {})
		return nil
	}
	return s.Finish(out)
}

func (s *screenOperator) Finish(out *pipe.Output) (err error) {
	run := &screening{members: s.roster.Members(out.Warn), out: out}
	if len(run.members) == 0 && s.eachInput {
		return nil
	} else if len(run.members) == 0 {
		out.Warn("the input has no object to screen")
	}
	var primary map[*ephemerisrow.Member]bool
	if s.fleet != nil {
		run.members, primary = s.fleet.join(run.members, out.Warn)
	}
	if len(run.members) == 0 {
		return nil
	}
	run.Search = screen.Search{Volume: s.volume, Earth: s.earth.Orientation, Parallel: run.parallel}
	if run.From, run.To, err = s.span(run.members, out); err != nil {
		return err
	}
	s.earth.Check(run.From, out)
	s.earth.Check(run.To, out)
	if err := run.prepare(s.options, primary); err != nil {
		return err
	}
	neighbours, err := run.Run(run.write)
	if err == nil {
		run.warnOfGaps()
		run.warnOfNeighbours(neighbours)
	}
	return err
}

// span starts by default where the data end. An epoch in the future must not make it skip the days before.
func (s *screenOperator) span(members []*ephemerisrow.Member, out *pipe.Output) (from, to pipe.Time, err error) {
	now, newest := pipe.FromUTC(time.Now().Truncate(time.Second)), pipe.NoTime
	for _, m := range members {
		newest = max(newest, m.Epoch())
	}
	if newest == pipe.NoTime || newest > now {
		newest = now
	}
	from, to, err = s.options.span(newest)
	if err == nil && s.options.From == nil && to < now {
		out.Warn(fmt.Sprintf("the span starts at the newest epoch, %s, and is already past; --from sets another", from))
	}
	return from, to, err
}

// screening is one search, whose objects are the members.
type screening struct {
	screen.Search
	members []*ephemerisrow.Member
	out     *pipe.Output
}

// parallel gives each core one task, which takes numbers until none is left.
func (s *screening) parallel(count int, work func(i int)) error {
	var taken atomic.Int64
	for range min(count, runtime.GOMAXPROCS(0)) {
		s.out.Go("", func(out *pipe.Output) error {
			for i := int(taken.Add(1)); i <= count && out.Err() == nil; i = int(taken.Add(1)) {
				work(i - 1)
			}
			return nil
		})
	}
	return s.out.Wait()
}

// prepare gives each object its ephemeris, and brings that to the start of the span.
func (s *screening) prepare(options *screenOptions, primary map[*ephemerisrow.Member]bool) error {
	integration := ephemerisrow.Options{Covariance: true, Keep: s.stepsToKeep()}
	rows := make([]*ephemerisrow.Row, len(s.members))
	for i, m := range s.members {
		o := &screen.Object{Ephemeris: m.Table, Primary: primary == nil || primary[m]}
		if s.Objects = append(s.Objects, o); m.Table != nil {
			continue
		}
		row := m.Row(integration)
		if err := options.Reach.Beyond(row, s.From, s.To); err != nil {
			return &pipe.DataError{Place: m.Place, Cause: err}
		}
		if o.Ephemeris = row; row.Set != nil && row.Initial.Status == orbitrow.OK {
			o.Ephemeris = row.Ephemeris // which the search knows for SGP4
		}
		rows[i] = row
	}
	return s.parallel(len(rows), func(i int) {
		if rows[i] != nil {
			_ = rows[i].Approach(rows[i].Initial.State.Epoch, s.From, s.out.Err) // parallel reports an interruption
		}
	})
}

// stepsToKeep gives how many of its integrator's steps each orbit remembers: those of a window, or more where there is room.
func (s *screening) stepsToKeep() int {
	const shortStep, inAll = 2 * time.Minute, 30_000 // that many take some 100 MB
	orbits := 1
	for _, m := range s.members {
		if m.Integrated() {
			orbits++
		}
	}
	return max(int(screen.Window()/shortStep)+1, min(inAll/orbits, 256))
}

func (s *screening) write(found []screen.Approach) error {
	for some := range slices.Chunk(found, 256) {
		s.out.Go("", func(out *pipe.Output) error {
			for i := range some {
				batch := out.Next()
				approachrow.Append(batch, new(s.describe(&some[i])))
				batch.EndRow(pipe.Stamp{Time: some[i].Time, Place: s.members[some[i].Pair[0]].Place})
			}
			return nil
		})
	}
	return s.out.Err()
}

func (s *screening) describe(found *screen.Approach) approachrow.Approach {
	a := approachrow.Approach{Time: found.Time, Status: orbitrow.OK}
	var reasons []string
	if found.Docked {
		reasons = append(reasons, "the two have the same orbit, as docked craft do")
	}
	for i, o := range [...]*approachrow.Object{&a.Object, &a.Other} {
		m, side := s.members[found.Pair[i]], &found.Sides[i]
		*o = approachrow.Object{ID: m.ID, Name: m.Name, Size: m.Size, State: side.State}
		if side.Covariance != nil {
			o.Covariance = &side.Covariance.State
		}
		if side.Doubt != nil {
			a.Status, reasons = orbitrow.Poor, append(reasons, fmt.Sprintf("object %s: %v", m.ID, side.Doubt))
		}
	}
	a.Reason = strings.Join(reasons, "; ")
	return a
}

// warnOfGaps names every object that was not screened throughout, the primaries first. Past the first few, one message
// lists the ids.
func (s *screening) warnOfGaps() {
	var primaries, others []int
	for i, o := range s.Objects {
		if o.Gap != nil && o.Primary {
			primaries = append(primaries, i)
		} else if o.Gap != nil {
			others = append(others, i)
		}
	}
	var more []string
	for told, i := range slices.Concat(primaries, others) {
		if m, gap := s.members[i], s.Objects[i].Gap; told < maxWarnings {
			s.out.Warn(fmt.Sprintf("%s: object %s is not screened for all of the span, first at %s: %v",
				m.Place, m.ID, gap.Time, gap.Reason))
		} else {
			more = append(more, m.ID)
		}
	}
	if len(more) > 0 {
		s.out.Warn(fmt.Sprintf("%d more objects are not screened for all of the span, and propagate says why: %s",
			len(more), strings.Join(more, " ")))
	}
}

func (s *screening) warnOfNeighbours(pairs []screen.Pair) {
	const mostNamed = 100
	var names []string
	for _, p := range pairs[:min(len(pairs), mostNamed)] {
		names = append(names, s.members[p[0]].ID+" and "+s.members[p[1]].ID)
	}
	if len(pairs) > mostNamed {
		names = append(names, fmt.Sprintf("and %d more pairs", len(pairs)-mostNamed))
	}
	if len(names) > 0 {
		s.out.Warn("some objects are near each other at both ends of the span, but are closest outside it: " +
			strings.Join(names, ", "))
	}
}
