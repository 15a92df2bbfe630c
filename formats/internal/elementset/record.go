// Package elementset is the row that TLE and OMM files are both read into and written from.
package elementset

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// Field is one cell of a Record.
type Field int

// The fields, in the order of their columns.
const (
	Epoch Field = iota
	ObjectID
	Name
	Designator
	MeanMotion
	Eccentricity
	Inclination
	RAAN
	ArgPerigee
	MeanAnomaly
	BStar
	MeanMotionDot
	MeanMotionDDot
	EphemerisType
	Classification
	SetNumber
	Revolution
	Fields // how many there are
)

// The columns in which a fitted set has its error, in km.
const (
	FitRMS = "fit_rms"
	FitMax = "fit_max"
)

// Unnumbered is the catalogue number that is customary for an object that has none.
const Unnumbered = 99999

type kind uint8

const (
	text kind = iota
	date
	count
	number
)

var fields = [Fields]struct {
	column, keyword, unit string
	kind                  kind
}{
	Epoch:          {"epoch", "EPOCH", "", date},
	ObjectID:       {"object_id", "NORAD_CAT_ID", "", count},
	Name:           {"object_name", "OBJECT_NAME", "", text},
	Designator:     {"international_designator", "OBJECT_ID", "", text},
	MeanMotion:     {"mean_motion", "MEAN_MOTION", "rev/day", number},
	Eccentricity:   {"eccentricity", "ECCENTRICITY", "", number},
	Inclination:    {"inclination", "INCLINATION", "deg", number},
	RAAN:           {"raan", "RA_OF_ASC_NODE", "deg", number},
	ArgPerigee:     {"arg_perigee", "ARG_OF_PERICENTER", "deg", number},
	MeanAnomaly:    {"mean_anomaly", "MEAN_ANOMALY", "deg", number},
	BStar:          {"bstar", "BSTAR", "1/ER", number},
	MeanMotionDot:  {"mean_motion_dot", "MEAN_MOTION_DOT", "rev/day**2", number},
	MeanMotionDDot: {"mean_motion_ddot", "MEAN_MOTION_DDOT", "rev/day**3", number},
	EphemerisType:  {"ephemeris_type", "EPHEMERIS_TYPE", "", count},
	Classification: {"classification", "CLASSIFICATION_TYPE", "", text},
	SetNumber:      {"element_set_number", "ELEMENT_SET_NO", "", count},
	Revolution:     {"revolution_number", "REV_AT_EPOCH", "", count},
}

// Column gives the field's name in a stream.
func (f Field) Column() string { return fields[f].column }

// Keyword gives the field's name in an OMM.
func (f Field) Keyword() string { return fields[f].keyword }

// Unit gives the field's unit as an OMM spells it, or nothing.
func (f Field) Unit() string { return fields[f].unit }

// Numeric tells whether the field holds a number.
func (f Field) Numeric() bool { return fields[f].kind >= count }

// Required tells whether SGP4 needs the field.
func (f Field) Required() bool { return f == Epoch || f >= MeanMotion && f <= BStar }

// ByKeyword gives the field that an OMM keyword names, in any letter case, and with spaces or underscores.
func ByKeyword(keyword string) (Field, bool) {
	keyword = strings.ReplaceAll(keyword, " ", "_")
	for f := range Fields {
		if strings.EqualFold(keyword, f.Keyword()) {
			return f, true
		}
	}
	return 0, false
}

// Columns gives the names of a record's cells.
func Columns() []string {
	names := make([]string, Fields)
	for f := range Fields {
		names[f] = f.Column()
	}
	return names
}

// Record is one element set. Every value has one spelling, so that all formats give the same row. Empty is absent.
type Record [Fields]string

// Set checks a value and stores it in its one spelling. The error does not name the field.
func (r *Record) Set(f Field, value string) error {
	value = strings.TrimSpace(value)
	switch {
	case value == "" || fields[f].kind == text:
		r[f] = value
	case f == Epoch:
		t, err := ccsds.UTC.Parse(value)
		if err != nil {
			return err
		}
		r[f] = t.String()
	default:
		n, ok := pipe.ParseNumber([]byte(value))
		if !ok {
			return fmt.Errorf("%.40q is not a number", value)
		}
		if fields[f].kind == count && (n < 0 || n > 999_999_999 || n != math.Trunc(n)) {
			return fmt.Errorf("%.40q is not a whole number of up to nine digits", value)
		}
		r[f] = string(pipe.AppendNumber(nil, n))
	}
	return nil
}

// Number gives a numeric field's value, or zero where it is absent.
func (r *Record) Number(f Field) float64 {
	value, _ := pipe.ParseNumber([]byte(r[f]))
	return value
}

// Time gives the epoch, or NoTime where it is absent.
func (r *Record) Time() pipe.Time {
	t, _ := pipe.ISO.Parse([]byte(r[Epoch]))
	return t
}

// Missing gives the first required field that is absent.
func (r *Record) Missing() (Field, bool) {
	for f := range Fields {
		if f.Required() && r[f] == "" {
			return f, true
		}
	}
	return 0, false
}

// AppendTo adds the record's cells to the tuple being built.
func (r *Record) AppendTo(batch *pipe.Batch) {
	batch.AppendStrings(r[:]...)
}

// Layout says which column of a stream holds each field, or −1.
type Layout [Fields]int

// NewLayout finds the fields among a stream's columns.
func NewLayout(schema pipe.Schema) (Layout, error) {
	var l Layout
	if schema.Relation {
		return l, errors.New("element sets cannot hold the signs of a relation")
	}
	for f := range Fields {
		l[f] = schema.Index(f.Column())
		if l[f] < 0 && f.Required() {
			return l, fmt.Errorf("the rows are not element sets, as they have no column %q; "+
				"the tle command makes element sets from orbits", f.Column())
		}
	}
	return l, nil
}

// Record reads a row. An object_id that is no catalogue number goes into the name. The error is a *pipe.DataError.
func (l *Layout) Record(row pipe.Row, place pipe.Place) (Record, error) {
	var r Record
	var label string
	for f := range Fields {
		cell := codec.Text(row, l[f])
		if err := r.Set(f, cell); err != nil && f == ObjectID {
			label = cell
		} else if err != nil {
			return r, &pipe.DataError{Place: place, Column: f.Column(), Cause: err}
		}
	}
	if label != r[Name] {
		r[Name] = strings.TrimSpace(label + " " + r[Name])
	}
	if f, missing := r.Missing(); missing {
		return r, &pipe.DataError{Place: place, Column: f.Column(), Cause: errors.New("an element set needs a value here")}
	}
	return r, nil
}
