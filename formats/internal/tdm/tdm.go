// Package tdm reads and writes detections as the CCSDS Tracking Data Message (503.0-B), versions 1.0 and 2.0.
package tdm

import (
	"time"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// The message in its two syntaxes. KVN's reader reads both.
var (
	KVN = codec.Format{
		Name:       "tdm",
		Extensions: []string{".tdm"},
		Detect:     func(head []byte) bool { return ccsds.Sniff(head) == "TDM" },
		NewReader:  newReader,
		NewWriter:  writerOf(ccsds.KVN),
	}
	XML = codec.Format{Name: "tdm-xml", Extensions: []string{".tdm.xml"}, NewWriter: writerOf(ccsds.XML)}
)

// kind is a measurement that has both a column and a keyword.
type kind uint8

const (
	distance kind = iota
	azimuth
	elevation
	rangeRate
	crossSection
	kinds
)

var measurements = [kinds]struct{ column, keyword string }{
	distance:     {"range", "RANGE"},
	azimuth:      {"azimuth", "ANGLE_1"},
	elevation:    {"elevation", "ANGLE_2"},
	rangeRate:    {"range_rate", "DOPPLER_INSTANTANEOUS"},
	crossSection: {"rcs", "RCS"},
}

// identity names the track, station and object of some records. Any part may be empty.
type identity struct{ track, station, object string }

// record is one measurement, in its column's unit.
type record struct {
	time  pipe.Time
	value float64
	line  int32
	kind  kind
	// legs is how many times the signal has still to cross the range at this time: 0 at reception.
	legs uint8
}

const (
	lightSpeed = 299792.458 // km/s
	// passGap is longer than any pause within a pass, and shorter than the time between two passes of an object.
	passGap = 10 * time.Minute
)
