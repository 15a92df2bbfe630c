package odm

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"orbpipe/formats/internal/ccsds"
)

// longestSegment bounds the states that wait for their segment's STOP_TIME to be known.
const longestSegment = 100_000

// oemWriter writes a segment for each run of states that have one label and go one way in time.
type oemWriter struct {
	out    io.Writer
	syntax ccsds.Syntax
	text   *ccsds.Writer // nil until the first segment
	label  label
	states []state
}

func newOEM(out io.Writer, syntax ccsds.Syntax) messageWriter {
	return &oemWriter{out: out, syntax: syntax}
}

func (w *oemWriter) add(l label, s state) (err error) {
	if n := len(w.states); n > 0 {
		step := cmp.Compare(s.epoch, w.states[n-1].epoch)
		turns := n > 1 && step != cmp.Compare(w.states[1].epoch, w.states[0].epoch)
		if l != w.label || step == 0 || turns || n == longestSegment {
			err = w.writeSegment()
		}
	}
	w.label, w.states = l, append(w.states, s)
	return err
}

func (w *oemWriter) writeSegment() error {
	states := w.states
	w.states = states[:0]
	if states[0].epoch > states[len(states)-1].epoch {
		slices.Reverse(states)
	}
	if w.text == nil {
		w.text = ccsds.NewWriter(w.out, w.syntax, false)
		w.text.Header("OEM", "2.0", ccsds.FormatTime(states[0].epoch))
	}
	beginMetadata(w.text, w.label, "META")
	w.text.Field("START_TIME", ccsds.FormatTime(states[0].epoch), "")
	w.text.Field("STOP_TIME", ccsds.FormatTime(states[len(states)-1].epoch), "")
	w.text.End()
	w.text.Begin("data", "")
	for _, s := range states {
		if w.syntax == ccsds.XML {
			writeBlock(w.text, "stateVector", s.epoch, stateElements[:], s.vector[:])
		} else {
			w.text.Data(ccsds.FormatTime(s.epoch) + " " + spaced(s.vector[:]))
		}
	}
	w.writeCovariances(slices.DeleteFunc(states, func(s state) bool { return s.covariance == nil }))
	w.text.End()
	w.text.End()
	return w.text.Flush()
}

func (w *oemWriter) writeCovariances(states []state) {
	if w.syntax == ccsds.XML || len(states) == 0 {
		for _, s := range states {
			writeBlock(w.text, "covarianceMatrix", s.epoch, covarianceElements, s.covariance[:])
		}
		return
	}
	w.text.Begin("covariance", "COVARIANCE")
	for _, s := range states {
		w.text.Field("EPOCH", ccsds.FormatTime(s.epoch), "")
		for rest, n := s.covariance[:], 1; len(rest) > 0; rest, n = rest[n:], n+1 {
			w.text.Data(spaced(rest[:n]))
		}
	}
	w.text.End()
}

func spaced(values []float64) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = ccsds.FormatNumber(value)
	}
	return strings.Join(words, " ")
}

func (w *oemWriter) close() error {
	if len(w.states) == 0 {
		return nil
	}
	if err := w.writeSegment(); err != nil {
		return err
	}
	return w.text.Close()
}
