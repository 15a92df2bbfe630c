package spaceweather

import (
	"cmp"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"orbpipe/pipe"
)

// entry is one line of a file.
type entry struct {
	day            int // since 1950
	predicted      bool
	flux, meanFlux float64
	ap             [apPerDay]byte
}

// Parse reads CelesTrak's space weather, as CSV or as text. Days may come in any order. Of two lines for one day an
// observation counts before a prediction, and otherwise the later line, so that a newer file can be appended.
func Parse(text string) (*Table, error) {
	parse := parseCSV
	if strings.Contains(text, "BEGIN OBSERVED") {
		parse = parseText
	}
	entries, err := parse(text)
	if err != nil {
		return nil, err
	}
	lastObserved := -1
	for _, e := range entries {
		if !e.predicted {
			lastObserved = max(lastObserved, e.day)
		}
	}
	if lastObserved < 0 {
		return nil, errors.New("the file has no observed day of space weather")
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.predicted && e.day <= lastObserved })
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.day, b.day) })
	table := &Table{records: make([]byte, 0, len(entries)*recordBytes)}
	for i, e := range entries {
		if i+1 < len(entries) && entries[i+1].day == e.day {
			continue
		}
		for _, number := range [...]float64{float64(e.day), 10 * e.flux, 10 * e.meanFlux} {
			table.records = binary.LittleEndian.AppendUint16(table.records, uint16(math.Round(number)))
		}
		table.records = append(table.records, e.ap[:]...)
		if !e.predicted {
			table.observed++
		}
	}
	return table, nil
}

var csvColumns = [...]string{
	"DATE", "F10.7_DATA_TYPE", "F10.7_OBS", "F10.7_OBS_CENTER81", "AP1", "AP2", "AP3", "AP4", "AP5", "AP6", "AP7", "AP8",
}

func parseCSV(text string) (entries []entry, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.ReuseRecord, reader.Comment, reader.FieldsPerRecord = true, '#', -1
	var places [len(csvColumns)]int
	width := 0
	for {
		row, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF):
			return entries, nil
		case err != nil:
			return nil, fmt.Errorf("expected CelesTrak's space weather as CSV or text: %w", err)
		case len(row) == 1 && strings.TrimSpace(row[0]) == "":
		case width == 0 || column(row, csvColumns[0]) >= 0:
			places, err = csvHeader(row)
			width = len(row)
		case len(row) != width:
			err = fmt.Errorf("the line has %d cells, and the header %d", len(row), width)
		default:
			var e entry
			e, err = csvEntry(row, &places)
			entries = append(entries, e)
		}
		if err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
	}
}

func column(header []string, name string) int {
	return slices.IndexFunc(header, func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), name) })
}

func csvHeader(row []string) (places [len(csvColumns)]int, err error) {
	for i, name := range csvColumns {
		if places[i] = column(row, name); places[i] < 0 {
			return places, fmt.Errorf("expected CelesTrak's space weather, as text or as CSV with commas and a column %s", name)
		}
	}
	return places, nil
}

func csvEntry(row []string, places *[len(csvColumns)]int) (entry, error) {
	var cells [len(csvColumns)]string
	for i, place := range places {
		cells[i] = strings.TrimSpace(row[place])
	}
	e, err := newEntry(cells[0], cells[2], cells[3], cells[4:])
	switch strings.ToUpper(cells[1]) {
	case "OBS", "INT":
	case "PRD", "PRM":
		e.predicted = true
	default:
		err = fmt.Errorf("F10.7_DATA_TYPE must be OBS, INT, PRD or PRM, not %q", cells[1])
	}
	return e, err
}

// parseText reads the lines between BEGIN and END. Each starts with the date, and ends with the observed flux, its
// centred mean and its trailing mean. Predictions leave out some of the numbers in between.
func parseText(text string) (entries []entry, err error) {
	const observedWords, dailyWords, monthlyWords, firstAp = 33, 32, 12, 14
	section, number := "", 0
	for line := range strings.Lines(text) {
		number++
		words := strings.Fields(line)
		n := len(words)
		switch {
		case n == 2 && words[0] == "BEGIN":
			section = words[1]
		case n > 0 && words[0] == "END":
			section = ""
		case n == 0 || section == "" || words[0][0] == '#':
		case n == observedWords || section != "OBSERVED" && (n == dailyWords || n == monthlyWords):
			var ap []string
			if n != monthlyWords {
				ap = words[firstAp:][:apPerDay]
			}
			e, err := newEntry(strings.Join(words[:3], "-"), words[n-3], words[n-2], ap)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", number, err)
			}
			e.predicted = section != "OBSERVED"
			entries = append(entries, e)
		default:
			return nil, fmt.Errorf("line %d: a day of space weather has %d numbers, not %d", number, observedWords, n)
		}
	}
	if section != "" {
		return nil, fmt.Errorf("the file is cut short: it has no END %s", section)
	}
	return entries, nil
}

// newEntry reads a day's cells. An ap that is blank or absent is unknown.
func newEntry(date, flux, meanFlux string, ap []string) (e entry, err error) {
	midnight, err := time.Parse("2006-1-2", date)
	e.day = int(midnight.Unix()/secondsPerDay) + daysTo1970
	if err != nil || e.day < 0 || e.day > math.MaxUint16 {
		return e, fmt.Errorf("expected a date from 1950 to 2128, as year, month and day, not %q", date)
	}
	if e.flux, err = numberWithin("F10.7", flux, 40, 6000); err != nil {
		return e, err
	}
	if e.meanFlux, err = numberWithin("the 81-day mean of F10.7", meanFlux, 50, 350); err != nil {
		return e, err
	}
	for i := range e.ap {
		e.ap[i] = unknownAp
		if i < len(ap) && ap[i] != "" {
			value, err := numberWithin("ap", ap[i], 0, 400)
			if err != nil {
				return e, err
			}
			e.ap[i] = packAp(value)
		}
	}
	return e, nil
}

func numberWithin(name, text string, least, greatest float64) (float64, error) {
	value, ok := pipe.ParseNumber([]byte(text))
	if !ok || !(value >= least && value <= greatest) {
		return 0, fmt.Errorf("%s must be a number from %g to %g, not %q", name, least, greatest, text)
	}
	return value, nil
}
