package odm

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"orbpipe/formats/internal/rtn"
	"orbpipe/formats/internal/spool"
	"orbpipe/pipe"
)

// arc is states of one orbit that go one way in time, and may be interpolated across. It becomes a segment.
type arc struct {
	label
	stored      []int64 // where each state is
	first, last pipe.Time
	longestStep time.Duration
}

// takes tells whether a state continues the arc.
func (a *arc) takes(l label, epoch pipe.Time) bool {
	// A gap is a pause too long to interpolate across, such as where a filter has taken rows out.
	const stepsInGap, shortestGap = 10, 10 * time.Minute
	step := epoch.Sub(a.last)
	turns := len(a.stored) > 1 && (step > 0) != (a.last > a.first)
	gap := len(a.stored) > 1 && step.Abs() > shortestGap && step.Abs()/stepsInGap > a.longestStep
	return step != 0 && !turns && !gap && l.frame == a.frame && l.notes[noteStatus] == a.notes[noteStatus]
}

// add notes a state. The arc keeps its drag and radiation only while they hold for all its states.
func (a *arc) add(l label, epoch pipe.Time, at int64) {
	for i := noteDrag; i < len(l.notes); i++ {
		if l.notes[i] != a.notes[i] {
			a.notes[i] = ""
		}
	}
	a.stored, a.last, a.longestStep = append(a.stored, at), epoch, max(a.longestStep, epoch.Sub(a.last).Abs())
}

// inMessages turns an object's arcs forwards, and deals them out in time order. A message's segments must not overlap.
func inMessages(arcs []*arc) (messages [][]*arc) {
	for _, a := range arcs {
		if a.first > a.last {
			a.first, a.last = a.last, a.first
			slices.Reverse(a.stored)
		}
	}
	slices.SortStableFunc(arcs, func(a, b *arc) int { return cmp.Compare(a.first, b.first) })
	from := 0
	for i := 1; i <= len(arcs); i++ {
		if i == len(arcs) || arcs[i].first < arcs[i-1].last || arcs[i].last == arcs[i-1].first {
			messages, from = append(messages, arcs[from:i]), i
		}
	}
	return messages
}

// stateStore keeps states, on disk if they are many. Each is its epoch, its six numbers, a byte that says whether it
// has a covariance, and then that.
type stateStore struct {
	bytes  spool.Buffer
	record []byte
}

const (
	stateBytes      = 7*8 + 1
	covarianceBytes = len(rtn.Triangle{}) * 8
)

func (s *stateStore) add(a state) (at int64, err error) {
	s.record = appendFloats(binary.LittleEndian.AppendUint64(s.record[:0], uint64(a.epoch)), a.vector[:])
	if a.covariance == nil {
		s.record = append(s.record, 0)
	} else {
		s.record = appendFloats(append(s.record, 1), a.covariance[:])
	}
	at = s.bytes.Len()
	_, err = s.bytes.Write(s.record)
	return at, err
}

func (s *stateStore) get(at int64) (a state, err error) {
	s.record = slices.Grow(s.record[:0], covarianceBytes)
	record := s.record[:stateBytes]
	if _, err := s.bytes.ReadAt(record, at); err != nil {
		return a, err
	}
	a.epoch = pipe.Time(binary.LittleEndian.Uint64(record))
	readFloats(record[8:], a.vector[:])
	if record[stateBytes-1] == 1 {
		record, a.covariance = record[:covarianceBytes], new(rtn.Triangle)
		_, err = s.bytes.ReadAt(record, at+stateBytes)
		readFloats(record, a.covariance[:])
	}
	return a, err
}

func appendFloats(dst []byte, values []float64) []byte {
	for _, value := range values {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(value))
	}
	return dst
}

func readFloats(src []byte, values []float64) {
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(src[8*i:]))
	}
}
