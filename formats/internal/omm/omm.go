// Package omm reads and writes the CCSDS Orbit Mean-Elements Message (502.0-B) for SGP4: as KVN, as XML, and as
// the JSON and CSV tables of its keywords that catalogues publish.
package omm

import (
	"fmt"
	"slices"
	"strings"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/elementset"
)

// The message in its four syntaxes. KVN's reader also reads XML. JSON and CSV are read as tables, then by FromTable.
var (
	KVN = codec.Format{
		Name:       "omm",
		Extensions: []string{".omm"},
		Detect:     func(head []byte) bool { return ccsds.Sniff(head) == "OMM" },
		NewReader:  messages.NewReader,
		NewWriter:  messageWriterOf(ccsds.KVN),
		Messages:   codec.OneMessage,
	}
	XML = codec.Format{
		Name: "omm-xml", Extensions: []string{".omm.xml"}, SavedAs: ".xml",
		NewWriter: messageWriterOf(ccsds.XML), Messages: codec.ManyMessages,
	}
	JSON = codec.Format{Name: "omm-json", SavedAs: ".json", NewWriter: newJSONWriter}
	CSV  = codec.Format{Name: "omm-csv", SavedAs: ".csv", NewWriter: newCSVWriter}
)

// assumption is a keyword that must have one of some values for the elements to be those of SGP4.
type assumption struct {
	keyword string
	values  []string // the first is the one written
}

var assumptions = []assumption{
	{"CENTER_NAME", []string{"EARTH"}},
	{"REF_FRAME", []string{"TEME", "TEME OF DATE", "TEMEOFDATE"}},
	{"TIME_SYSTEM", []string{"UTC"}},
	{"MEAN_ELEMENT_THEORY", []string{"SGP4", "SGP/SGP4", "SDP4", "SGP4/SDP4", "TLE"}},
}

func assumptionOf(keyword string) int {
	keyword = strings.ReplaceAll(keyword, " ", "_")
	return slices.IndexFunc(assumptions, func(p assumption) bool { return strings.EqualFold(p.keyword, keyword) })
}

func (p assumption) check(value string) error {
	if value == "" || slices.Contains(p.values, strings.ToUpper(value)) {
		return nil
	}
	return fmt.Errorf("%s is %.40q, but only %s can be read as an element set", p.keyword, value, p.values[0])
}

// frameEpochKeyword would fix the frame at a date.
const frameEpochKeyword = "REF_FRAME_EPOCH"

// checkFrameEpoch refuses a TEME of any date but the set's own.
func checkFrameEpoch(record *elementset.Record, value string) error {
	if frozen, err := ccsds.UTC.Parse(value); value != "" && (err != nil || frozen != record.Time()) {
		return fmt.Errorf("%s is %.40q, but only TEME of the set's own epoch can be read", frameEpochKeyword, value)
	}
	return nil
}

// numberNote says, with an empty value, that NORAD_CAT_ID only stands in for a number that the object lacks.
const numberNote = "catalogue_number"

func setField(record *elementset.Record, f elementset.Field, value string) error {
	if f == elementset.Designator {
		value = ccsds.Known(value)
	}
	if err := record.Set(f, value); err != nil {
		return fmt.Errorf("%s: %w", f.Keyword(), err)
	}
	return nil
}

func checkComplete(record *elementset.Record) error {
	if f, missing := record.Missing(); missing {
		return fmt.Errorf("the element set has no %s", f.Keyword())
	}
	return nil
}
