// Package odm reads and writes orbit rows as the CCSDS Orbit Parameter and Orbit Ephemeris Messages (502.0-B).
package odm

import (
	"slices"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// The two messages in their two syntaxes. OPM's reader reads all four.
var (
	OPM = codec.Format{
		Name:       "opm",
		Extensions: []string{".opm"},
		Detect:     func(head []byte) bool { return slices.Contains([]string{"OPM", "OEM"}, ccsds.Sniff(head)) },
		NewReader:  newReader,
		NewWriter:  writerOf("OPM", ccsds.KVN),
		Messages:   codec.OneMessage,
	}
	OPMXML = codec.Format{
		Name: "opm-xml", Extensions: []string{".opm.xml"},
		NewWriter: writerOf("OPM", ccsds.XML), Messages: codec.ManyMessages,
	}
	OEM = codec.Format{
		Name: "oem", Extensions: []string{".oem"}, NewWriter: writerOf("OEM", ccsds.KVN), Messages: codec.OneMessage,
	}
	OEMXML = codec.Format{
		Name: "oem-xml", Extensions: []string{".oem.xml"},
		NewWriter: writerOf("OEM", ccsds.XML), Messages: codec.ManyMessages,
	}
)

// state is a position and velocity in km and km/s.
type state struct {
	epoch      pipe.Time
	vector     [6]float64
	covariance *triangle // in the same frame, or nil
	line       int
}

// triangle is the lower half of a covariance, by rows.
type triangle [21]float64

// label is the metadata that the states of a segment share.
type label struct {
	names
	frame string
	notes [len(noteColumns)]string
}

// names are those of an object. Any may be empty.
type names struct{ object, name, designator string }

const (
	objectColumn     = "object_id"
	nameColumn       = "object_name"
	designatorColumn = "international_designator"
)

// noteColumns have no keyword of their own, and travel as notes.
var noteColumns = [...]string{"tracklet_id", "station", "status", "reason", "drag", "radiation"}

const (
	noteTracklet = iota
	noteStation
	noteStatus
	noteReason
	noteDrag
	noteRadiation
)

// mostStates bounds a segment, which is read whole since its covariances come after its states.
const mostStates = 1_000_000

// surface is the keywords of an OPM from which a column, in m²/kg, is coefficient × area / mass.
type surface struct {
	note              int
	area, coefficient element
}

var (
	mass     = element{keyword: "MASS", unit: "kg"}
	surfaces = [...]surface{
		{noteRadiation, element{keyword: "SOLAR_RAD_AREA", unit: "m**2"}, element{keyword: "SOLAR_RAD_COEFF"}},
		{noteDrag, element{keyword: "DRAG_AREA", unit: "m**2"}, element{keyword: "DRAG_COEFF"}},
	}
)

// element is one number of a state or of its covariance.
type element struct{ column, keyword, unit string }

var (
	stateElements = [6]element{
		{"x", "X", "km"}, {"y", "Y", "km"}, {"z", "Z", "km"},
		{"vx", "X_DOT", "km/s"}, {"vy", "Y_DOT", "km/s"}, {"vz", "Z_DOT", "km/s"},
	}
	covarianceElements = func() (all []element) {
		for i, a := range stateElements {
			for j, b := range stateElements[:i+1] {
				unit := [...]string{"km**2", "km**2/s", "km**2/s**2"}[i/3+j/3]
				all = append(all, element{"cov_" + a.column + "_" + b.column, "C" + a.keyword + "_" + b.keyword, unit})
			}
		}
		return all
	}()
)
