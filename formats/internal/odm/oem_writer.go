package odm

import (
	"cmp"
	"strconv"
	"strings"

	"orbpipe/formats/internal/ccsds"
)

// oemWriter writes a message for each object. Objects may take turns in the rows, so all states wait for the end.
type oemWriter struct {
	text        *ccsds.Writer
	store       stateStore
	covariances bool // some state has one

	open    map[origin]*arc
	objects map[origin]int // the place of each in arcs
	arcs    [][]*arc
}

// origin tells one orbit from another. Without the tracklet and station, it tells apart the objects that have names.
type origin struct {
	names
	tracklet, station string
}

func newOEMWriter(text *ccsds.Writer) *oemWriter {
	return &oemWriter{text: text, open: map[origin]*arc{}, objects: map[origin]int{}}
}

func (w *oemWriter) add(l label, s state) error {
	at, err := w.store.add(s)
	if err != nil {
		return err
	}
	w.covariances = w.covariances || s.covariance != nil
	key := origin{l.names, l.notes[noteTracklet], l.notes[noteStation]}
	if a := w.open[key]; a != nil && a.takes(l, s.epoch) {
		a.add(l, s.epoch, at)
		return nil
	}
	a := &arc{label: l, stored: []int64{at}, first: s.epoch, last: s.epoch}
	w.open[key] = a
	if l.names != (names{}) {
		key = origin{names: l.names}
	}
	i, known := w.objects[key]
	if !known {
		i, w.objects[key], w.arcs = len(w.arcs), len(w.arcs), append(w.arcs, nil)
	}
	w.arcs[i] = append(w.arcs[i], a)
	return w.text.Expect(len(w.arcs))
}

func (w *oemWriter) close() error {
	defer w.store.bytes.Reset()
	var messages [][]*arc
	for _, arcs := range w.arcs {
		messages = append(messages, inMessages(arcs)...)
	}
	if err := w.text.Expect(len(messages)); err != nil {
		return err
	}
	for _, arcs := range messages {
		if err := w.writeMessage(arcs); err != nil {
			return err
		}
	}
	return w.text.Close()
}

func (w *oemWriter) writeMessage(arcs []*arc) error {
	if err := beginMessage(w.text, arcs[0].label, arcs[0].first); err != nil {
		return err
	}
	for _, a := range arcs {
		// An arc that is too long for one segment goes on in the next, from the same state, so as to leave no hole.
		for from := 0; from == 0 || from < len(a.stored)-1; from += mostStates - 1 {
			if err := w.writeSegment(a.label, a.stored[from:min(from+mostStates, len(a.stored))]); err != nil {
				return err
			}
		}
	}
	return w.text.EndMessage()
}

func (w *oemWriter) writeSegment(l label, stored []int64) error {
	first, errFirst := w.store.get(stored[0])
	last, errLast := w.store.get(stored[len(stored)-1])
	if err := cmp.Or(errFirst, errLast); err != nil {
		return err
	}
	beginMetadata(w.text, l, "META")
	w.text.Field("START_TIME", ccsds.FormatTime(first.epoch), "")
	w.text.Field("STOP_TIME", ccsds.FormatTime(last.epoch), "")
	// Programs take from half as many states as the degree to one more than it. Degree 5 suits them all: a
	// lower one is far off in a low orbit, and a higher one swings at the ends. It must be odd, and below the count.
	const bestDegree = 5
	if degree := min(bestDegree, len(stored)/2*2-1); degree > 1 {
		w.text.Field("INTERPOLATION", "HERMITE", "")
		w.text.Field("INTERPOLATION_DEGREE", strconv.Itoa(degree), "")
	}
	w.text.End()
	w.text.Begin("data", "")
	err := w.each(stored, w.writeState)
	if err == nil && w.covariances {
		err = w.writeCovariances(stored)
	}
	w.text.End()
	w.text.End()
	return err
}

func (w *oemWriter) each(stored []int64, write func(state)) error {
	for _, at := range stored {
		s, err := w.store.get(at)
		if err != nil {
			return err
		}
		write(s)
		if err := w.text.FlushSome(); err != nil {
			return err
		}
	}
	return nil
}

func (w *oemWriter) writeState(s state) {
	if w.text.Syntax() == ccsds.XML {
		writeBlock(w.text, "stateVector", s.epoch, ccsds.StateElements[:], s.vector[:])
	} else {
		w.text.Data(ccsds.FormatTime(s.epoch) + " " + spaced(s.vector[:]))
	}
}

func (w *oemWriter) writeCovariances(stored []int64) error {
	begun := false
	err := w.each(stored, func(s state) {
		switch {
		case s.covariance == nil:
		case w.text.Syntax() == ccsds.XML:
			writeBlock(w.text, "covarianceMatrix", s.epoch, covarianceElements, s.covariance[:])
		default:
			if !begun {
				w.text.Begin("covariance", "COVARIANCE")
				begun = true
			}
			w.text.Field("EPOCH", ccsds.FormatTime(s.epoch), "")
			for rest, n := s.covariance[:], 1; len(rest) > 0; rest, n = rest[n:], n+1 {
				w.text.Data(spaced(rest[:n]))
			}
		}
	})
	if begun {
		w.text.End()
	}
	return err
}

func spaced(values []float64) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = ccsds.FormatNumber(value)
	}
	return strings.Join(words, " ")
}
