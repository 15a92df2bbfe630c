// Package cdm reads and writes close approaches as the CCSDS Conjunction Data Message (508.0-B-1).
package cdm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/rtn"
	"orbpipe/pipe"
)

// The message in its two syntaxes. KVN's reader reads both.
var (
	KVN = codec.Format{
		Name:       "cdm",
		Extensions: []string{".cdm"},
		Detect:     func(head []byte) bool { return ccsds.Sniff(head) == "CDM" },
		NewReader:  newReader,
		NewWriter:  writerOf(ccsds.KVN),
		Messages:   codec.OneMessage, Approaches: true,
	}
	XML = codec.Format{
		Name: "cdm-xml", Extensions: []string{".cdm.xml"},
		NewWriter: writerOf(ccsds.XML), Messages: codec.ManyMessages, Approaches: true,
	}
)

// approach is one message, and one row. A number that is not known is NaN.
type approach struct {
	time, created       pipe.Time // created may be NoTime
	geometry            [len(geometryElements)]float64
	probability, radius float64
	method, messageID   string
	notes               [len(noteColumns)]string
	objects             [2]object
	line                int
}

type object struct {
	id, name, designator, catalog, frame string
	size                                 float64 // a diameter, in metres
	vector                               [6]float64
	covariance                           *rtn.Triangle // in the frame and in km, or nil
}

// geometryElements are in km in a row, and in metres in a message.
var geometryElements = [...]ccsds.Element{
	{Column: "miss_distance", Keyword: "MISS_DISTANCE", Unit: "m"},
	{Column: "relative_speed", Keyword: "RELATIVE_SPEED", Unit: "m/s"},
	{Column: "radial", Keyword: "RELATIVE_POSITION_R", Unit: "m"},
	{Column: "along", Keyword: "RELATIVE_POSITION_T", Unit: "m"},
	{Column: "across", Keyword: "RELATIVE_POSITION_N", Unit: "m"},
}

var (
	covarianceElements = ccsds.CovarianceElements("m", "R", "T", "N", "RDOT", "TDOT", "NDOT")
	probabilityElement = ccsds.Element{Column: "probability", Keyword: "COLLISION_PROBABILITY"}
	areaElement        = ccsds.Element{Keyword: "AREA_PC", Unit: "m**2"}
)

// noteColumns have no keyword of their own, and travel as notes.
var noteColumns = [...]string{
	"probability_low", "probability_high", "probability_2d", "max_probability", "diluted", "status", "reason",
}

// Positions in noteColumns.
const noteStatus, noteReason = 5, 6

// Positions in objectColumns.
const (
	idAt = iota
	nameAt
	designatorAt
	catalogAt
	frameAt
	sizeAt
	stateAt
	covarianceAt = stateAt + len(ccsds.StateElements)
)

// objectColumns gives the names of the first or the second object's columns.
func objectColumns(i int) []string {
	label, prefix := [...]string{"object_", "other_"}[i], [...]string{"", "other_"}[i]
	names := []string{
		label + "id", label + "name",
		prefix + "international_designator", prefix + "catalog_name", prefix + "frame", prefix + "size",
	}
	for _, e := range slices.Concat(ccsds.StateElements[:], covarianceElements) {
		names = append(names, prefix+e.Column)
	}
	return names
}

// relative gives the second object's position and velocity in space less the first's, along the first's RTN axes.
func (a *approach) relative() (position, velocity r3.Vec) {
	first, second := &a.objects[0], &a.objects[1]
	r1, v1 := rtn.Inertial(first.frame, first.vector)
	r2, v2 := rtn.Inertial(second.frame, second.vector)
	return rtn.Resolve(r3.Sub(r2, r1), first.frame, first.vector), rtn.Resolve(r3.Sub(v2, v1), first.frame, first.vector)
}

// fillGeometry finds from the states, to a millimetre, what is not stated.
func (a *approach) fillGeometry() {
	r, v := a.relative()
	for i, value := range [...]float64{r3.Norm(r), r3.Norm(v), r.X, r.Y, r.Z} {
		if math.IsNaN(a.geometry[i]) {
			a.geometry[i] = math.Round(value*1e6) / 1e6
		}
	}
}

// shifted multiplies by a power of ten without changing the digits.
func shifted(value float64, power int) float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return value
	}
	return codec.Shift(pipe.AppendNumber(nil, value), power)
}

func scaled(c *rtn.Triangle, factor float64) *rtn.Triangle {
	for i := 0; c != nil && i < len(c); i++ {
		c[i] *= factor
	}
	return c
}
