package server

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"orbpipe/pipe"
)

// keptIDs is how many ids of its latest posts a stream remembers.
const keptIDs = 1000

const tallyKey, postsKey = "tally", "post"

// tally is what a stream has taken so far. It is saved with each post.
type tally struct {
	rows    int64
	latest  pipe.Time // of its rows
	reached pipe.Time // by its rows and time marks
	last    uint64    // the number of its latest post
	idCount uint64
	ids     []string // the latest, each saved under a key of its own
}

func (t *tally) describe(c *pipe.Codec) {
	pipe.CodeInt(c, &t.rows)
	pipe.CodeInt(c, &t.latest, &t.reached)
	pipe.CodeInt(c, &t.last, &t.idCount)
}

func (s *stream) postKey(number uint64) string { return s.prefix.numbered(postsKey, number) }

func (s *stream) idKey(count uint64) string { return s.prefix.numbered("id", count%keptIDs) }

// add counts a post. Late rows are older than an earlier row. Overtaken ones are older only than a time mark.
func (t *tally) add(p *post) (late, overtaken int) {
	for _, part := range p.parts {
		for i := range part.batch.Len() {
			at := part.batch.Stamp(i).Time
			if at < t.latest {
				late++
			} else if at < t.reached {
				overtaken++
			}
			t.latest = max(t.latest, at)
		}
		if part.mark.Kind == pipe.TimeMark {
			t.reached = max(t.reached, part.mark.Time)
		}
	}
	t.rows, t.reached, t.last = t.rows+int64(p.rows), max(t.reached, t.latest), p.number
	if p.id != "" {
		t.ids, t.idCount = append(t.ids[max(0, len(t.ids)+1-keptIDs):], p.id), t.idCount+1
	}
	return late, overtaken
}

// stamps yields those of a post's rows, and one without a line for each of its time marks.
func (p *post) stamps(yield func(pipe.Stamp) bool) {
	for _, part := range p.parts {
		for i := range part.batch.Len() {
			if !yield(part.batch.Stamp(i)) {
				return
			}
		}
		if part.mark.Kind == pipe.TimeMark && !yield(pipe.Stamp{Time: part.mark.Time, Place: pipe.Place{File: "post"}}) {
			return
		}
	}
}

// checkGaps refuses a post with a time so far ahead that all true rows after it would be late. It takes the times in
// order, so that it finds such a row even at the top of a stream's first post.
func (t *tally) checkGaps(p *post, schema pipe.Schema, maxGap time.Duration) error {
	reached := t.reached
	if reached == pipe.NoTime {
		reached = p.earliest
	}
	if p.latest <= reached.Add(maxGap) {
		return nil
	}
	byTime := func(a, b pipe.Stamp) int { return cmp.Compare(a.Time, b.Time) }
	for _, stamp := range slices.SortedStableFunc(p.stamps, byTime) {
		if stamp.Time > reached.Add(maxGap) {
			clock := schema.Clock
			return &pipe.DataError{Place: stamp.Place, Cause: fmt.Errorf(
				"%s is more than %g days after the stream's latest time, %s; if it is right, "+
					"the server needs a higher --max-gap",
				clock.Append(nil, stamp.Time), maxGap.Hours()/24, clock.Append(nil, reached))}
		}
		reached = max(reached, stamp.Time)
	}
	return nil
}

// restore reads a stream's tally, and lists the posts that the journal has of it.
func (s *stream) restore(j *journal) error {
	t := *s.tally.Load()
	if _, err := j.read(s.prefix.key(tallyKey), t.describe); err != nil {
		return err
	}
	for count := t.idCount - min(t.idCount, keptIDs); count < t.idCount; count++ {
		id, err := j.file.Get(s.idKey(count))
		if err != nil {
			return err
		}
		t.ids = append(t.ids, string(id))
	}
	s.tally.Store(&t)
	var err error
	s.kept, err = j.numbers(s.prefix, postsKey)
	j.posts = max(j.posts, t.last)
	return err
}
