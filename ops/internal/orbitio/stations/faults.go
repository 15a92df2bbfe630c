package stations

import (
	"fmt"
	"slices"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/survey"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// maxFaults is far above what any trial needs.
const maxFaults = 1000

// ReadFaults reads a table of what goes wrong with these stations, and when.
func (t *Table) ReadFaults(path string) ([]survey.Fault, error) {
	records, err := input.ReadRecords(path, formats.ReadOptions{}, checkFaultHeader)
	if err != nil {
		return nil, err
	}
	if len(records) > maxFaults {
		return nil, fmt.Errorf("%s has more than the limit of %d faults", path, maxFaults)
	}
	faults := make([]survey.Fault, len(records))
	for i, record := range records {
		if faults[i], err = t.fault(record); err != nil {
			return nil, err
		}
	}
	return faults, nil
}

func checkFaultHeader(schema pipe.Schema) error {
	for _, name := range [...]string{"station", "start"} {
		if _, err := schema.Find(name); err != nil {
			return err
		}
	}
	known := []string{"station", "start", "end", "silent", "note"}
	for _, b := range biasesOf(new(measure.Station)) {
		known = append(known, b.column)
	}
	for _, name := range schema.Names() {
		if !slices.Contains(known, strings.ToLower(name)) {
			return unknownColumn(name, known)
		}
	}
	return nil
}

func (t *Table) fault(record input.Record) (f survey.Fault, err error) {
	if f.Station, err = t.Find([]byte(record.Cell("station"))); err != nil {
		return f, record.Errorf("station", "%w", err)
	}
	if f.Start, f.End, err = record.Span(pipe.Forever); err != nil {
		return f, err
	}
	if err := (*input.Bool)(&f.Silent).UnmarshalCSV(record.Cell("silent")); err != nil {
		return f, record.Errorf("silent", "%w", err)
	}
	var biased measure.Station
	err = readBiases(&biased, record)
	f.Bias, f.ClockLead = biased.Bias, biased.ClockLead()
	return f, err
}
