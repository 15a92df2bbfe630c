package odm

import (
	"orbpipe/formats/internal/ccsds"
	"orbpipe/pipe"
)

// opmWriter writes a message for each state.
type opmWriter struct{ text *ccsds.Writer }

func (w opmWriter) add(l label, s state) error {
	if err := beginMessage(w.text, l, s.epoch); err != nil {
		return err
	}
	notes := l.notes
	l.notes[noteDrag], l.notes[noteRadiation] = "", ""
	beginMetadata(w.text, l, "")
	w.text.End()
	w.text.Begin("data", "")
	writeBlock(w.text, "stateVector", s.epoch, ccsds.StateElements[:], s.vector[:])
	if notes != l.notes {
		w.writeSpacecraft(&notes)
	}
	if s.covariance != nil {
		writeBlock(w.text, "covarianceMatrix", pipe.NoTime, covarianceElements, s.covariance[:])
	}
	return w.text.EndMessage()
}

// writeSpacecraft gives drag and radiation as the areas of one kilogram. The schema wants all five keywords and none
// negative, so a value that is absent or negative becomes zero, and a note has the truth.
func (w opmWriter) writeSpacecraft(notes *[len(noteColumns)]string) {
	w.text.Begin("spacecraftParameters", "")
	w.text.Comment("Only coefficient * area / mass is known. The mass and the coefficients are nominal.")
	var areas [len(surfaces)]float64
	for i, s := range surfaces {
		if value, ok := pipe.ParseNumber([]byte(notes[s.note])); ok && value >= 0 {
			areas[i] = value
		} else {
			w.text.Note(noteColumns[s.note], notes[s.note])
		}
	}
	w.text.Field(mass.Keyword, "1", mass.Unit)
	for i, s := range surfaces {
		w.text.Field(s.area.Keyword, ccsds.FormatNumber(areas[i]), s.area.Unit)
		w.text.Field(s.coefficient.Keyword, "1", "")
	}
	w.text.End()
}

func (w opmWriter) close() error { return w.text.Close() }
