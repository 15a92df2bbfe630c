// Package odm reads and writes orbit rows as the CCSDS Orbit Parameter and Orbit Ephemeris Messages (502.0-B).
package odm

import (
	"slices"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/rtn"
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
	covariance *rtn.Triangle // in the same frame, or nil
	line       int
}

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
	area, coefficient ccsds.Element
}

var (
	mass     = ccsds.Element{Keyword: "MASS", Unit: "kg"}
	surfaces = [...]surface{
		{noteRadiation, ccsds.Element{Keyword: "SOLAR_RAD_AREA", Unit: "m**2"}, ccsds.Element{Keyword: "SOLAR_RAD_COEFF"}},
		{noteDrag, ccsds.Element{Keyword: "DRAG_AREA", Unit: "m**2"}, ccsds.Element{Keyword: "DRAG_COEFF"}},
	}
)

var covarianceElements = ccsds.CovarianceElements("km", "X", "Y", "Z", "X_DOT", "Y_DOT", "Z_DOT")
