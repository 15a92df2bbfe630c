// Package odm reads and writes orbit rows as the CCSDS Orbit Parameter and Orbit Ephemeris Messages (502.0-B).
package odm

import (
	"fmt"
	"slices"
	"strings"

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
		NewWriter:  writerOf(newOPM, ccsds.KVN),
	}
	OPMXML = codec.Format{Name: "opm-xml", Extensions: []string{".opm.xml"}, NewWriter: writerOf(newOPM, ccsds.XML)}
	OEM    = codec.Format{Name: "oem", Extensions: []string{".oem"}, NewWriter: writerOf(newOEM, ccsds.KVN)}
	OEMXML = codec.Format{Name: "oem-xml", Extensions: []string{".oem.xml"}, NewWriter: writerOf(newOEM, ccsds.XML)}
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
	object, name, frame string
	notes               [len(noteColumns)]string
}

const nameColumn = "object_name"

// noteColumns have no keyword. They travel as comments, such as "COMMENT orbpipe status = poor".
var noteColumns = [...]string{"tracklet_id", "station", "status", "reason", "drag"}

const (
	noteStatus = iota + 2
	noteReason
	noteDrag
	notePrefix = "orbpipe "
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

// frameOf gives the frame column's name for a REF_FRAME. ITRF's realisations, centimetres apart, count as one.
func frameOf(name string) (string, error) {
	switch upper := strings.ToUpper(name); {
	case upper == "GCRF" || upper == "GCRS" || upper == "ICRF":
		return "GCRF", nil
	case upper == "EME2000" || upper == "J2000":
		return "EME2000", nil
	case upper == "TEME":
		return upper, nil
	case strings.TrimRight(upper, "0123456789-_ ") == "ITRF" || upper == "ITRS":
		return "ITRF", nil
	}
	return "", fmt.Errorf("the frame %.40q is not one of GCRF, ICRF, EME2000, TEME and ITRF", name)
}
