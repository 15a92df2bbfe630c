package relational

import (
	"cmp"
	"slices"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// This file has the part of a Join that gives tuples rows of their own: padded with nulls, bare, or with a mark.
// Such rows are settled when an instant is over, so none is given and withdrawn within one.

// standing is what a join knows of a tuple on a side that it preserves.
type standing struct {
	input   int
	serial  int // in order of arrival
	matches int
	keyless bool       // a part of its key is null
	changed bool       // it is to be settled
	shown   bool       // the result has a row of its own for it
	truth   expr.Truth // whether it had a match, when that row was emitted
}

// standings is what a join needs to settle its tuples.
type standings struct {
	changed       []*member
	arrived       int
	values, nulls int // under In, the number of right tuples, and of those that are null
}

// tracks tells whether the tuples of an input have a standing, because their matches can change.
func (j *Join) tracks(input int) bool { return j.Kind.Preserves(input) && j.held[input] }

// account records the matches of the current tuple. Added is where that has been stored, or nil.
func (j *Join) account(input int, added *member, s standing, out *pipe.Output) {
	s.input = input
	switch stamp := j.tuple.Stamp; {
	case j.In && input == 1:
		j.countValue(s.keyless, stamp)
	case !j.Kind.Preserves(input):
	case !j.held[input]:
		s.truth = j.truthOf(&s)
		if j.standsAlone(s.truth) {
			j.emitAlone(j.tuple.Row, &s, stamp, out)
		}
	case added != nil:
		j.arrived++
		s.serial = j.arrived
		added.standing = new(s)
		j.touch(added)
	}
}

// countValue counts a right tuple of In. The first or last value or null can change the outcome for any left tuple.
func (j *Join) countValue(null bool, stamp pipe.Stamp) {
	j.values += signOf(stamp)
	if null {
		j.nulls += signOf(stamp)
	}
	if !isFirstOrLast(j.values, stamp) && (!null || !isFirstOrLast(j.nulls, stamp)) {
		return
	}
	for bucket := j.buckets.first; bucket != nil; bucket = bucket.next {
		for m := bucket.value[0].first; m != nil; m = m.next {
			j.touch(m)
		}
	}
}

// recount notes that the current tuple has begun or ceased to match a stored one.
func (j *Join) recount(m *member, out *pipe.Output) {
	m.standing.matches += signOf(j.tuple.Stamp)
	if !isFirstOrLast(m.standing.matches, j.tuple.Stamp) {
		return
	}
	if j.Kind <= Full {
		j.withdraw(m, out) // ahead of the pair that takes its place
	}
	j.touch(m)
}

func (j *Join) touch(m *member) {
	if !m.standing.changed {
		m.standing.changed, j.changed = true, append(j.changed, m)
	}
}

// truthOf tells whether a tuple has a match.
func (j *Join) truthOf(s *standing) expr.Truth {
	switch {
	case s.matches > 0:
		return expr.True
	case j.values > 0 && (s.keyless || j.nulls > 0):
		return expr.Unknown
	default:
		return expr.False
	}
}

func (j *Join) standsAlone(matched expr.Truth) bool {
	if j.Kind == Semi {
		return matched == expr.True
	}
	return j.Kind == Mark || matched == expr.False
}

func (j *Join) settle(out *pipe.Output) {
	slices.SortFunc(j.changed, func(a, b *member) int { return cmp.Compare(a.standing.serial, b.standing.serial) })
	for _, m := range j.changed {
		s := m.standing
		if truth := j.truthOf(s); s.changed && (!s.shown || truth != s.truth) {
			j.withdraw(m, out)
			s.truth, s.shown = truth, j.standsAlone(truth)
			if s.shown {
				j.emitAlone(m.row, s, pipe.Stamp{Time: j.now, Place: m.place}, out)
			}
		}
		s.changed = false
	}
	j.changed = j.changed[:0]
}

// withdraw takes a tuple's own row out of the result, if it is there.
func (j *Join) withdraw(m *member, out *pipe.Output) {
	if m.standing.shown {
		m.standing.shown = false
		j.emitAlone(m.row, m.standing, pipe.Stamp{Time: j.now, Retract: true, Place: m.place}, out)
	}
}

func (j *Join) emitAlone(row pipe.Row, s *standing, stamp pipe.Stamp, out *pipe.Output) {
	to := out.Next()
	if s.input == 1 {
		appendNulls(to, j.widths[0])
	}
	to.AppendCells(row, 0, row.Len())
	if j.Kind == Mark {
		to.AppendString([...]string{expr.False: "false", expr.True: "true"}[s.truth])
	} else if j.Kind <= Full && s.input == 0 {
		appendNulls(to, j.widths[1])
	}
	to.EndRow(stamp)
}

func (s *standings) checkpointCounts(c *pipe.Codec) {
	pipe.CodeInt(c, &s.arrived, &s.values, &s.nulls)
	if c.Decoding() {
		s.changed = nil
	}
}

func (s *standings) checkpointStanding(c *pipe.Codec, m *member, input int) {
	if c.Decoding() {
		m.standing = &standing{input: input}
	}
	own := m.standing
	pipe.CodeInt(c, &own.serial, &own.matches)
	c.Bool(&own.keyless, &own.changed, &own.shown)
	pipe.CodeInt(c, &own.truth)
	if c.Check(own.truth <= expr.True) && c.Decoding() && own.changed {
		s.changed = append(s.changed, m)
	}
}
