package earth

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"orbpipe/pipe"
)

// eopLine is one day of an Earth-orientation file.
type eopLine struct {
	eopValues
	mjd       float64
	predicted bool
}

var (
	errNotEOP    = errors.New("expected a day of IERS finals2000A, IERS EOP C04 or CelesTrak EOP data")
	errBlankDay  = errors.New("the day has no values")
	errEOPValues = errors.New("the pole is more than 2″ off, or UT1−UTC is more than 100 s")
)

// ParseEOP reads IERS finals (Bulletin A) or IERS EOP 14 or 20 C04, as fixed columns or as CSV with semicolons, or
// CelesTrak's EOP text or CSV. Lines that do not start with a digit are headings.
func ParseEOP(text string) (*EOP, error) {
	table := &EOP{}
	parse := parseEOPLine
	for n, line := range strings.Split(text, "\n") {
		start := strings.TrimSpace(line)
		if strings.HasPrefix(start, "MJD;") {
			parse = iersHeader(strings.Split(start, ";")).parseLine
		}
		if start == "" || start[0] < '0' || start[0] > '9' {
			continue
		}
		day, err := parse(line)
		if err == nil {
			err = table.add(day)
		}
		if err != nil && !errors.Is(err, errBlankDay) {
			return nil, fmt.Errorf("line %d: %w", n+1, err)
		}
	}
	if table.count() == 0 {
		return nil, fmt.Errorf("no data: %w", errNotEOP)
	}
	return table, nil
}

func (e *EOP) add(day eopLine) error {
	if e.count() == 0 {
		e.firstMJD = int(day.mjd)
	}
	if want := e.firstMJD + e.count(); day.mjd != float64(want) {
		return fmt.Errorf("expected MJD %d, not %v: the table needs one line for each day, at 0 h", want, day.mjd)
	}
	if math.Abs(day.poleX) > 2 || math.Abs(day.poleY) > 2 || math.Abs(day.ut1MinusUTC) > 100 {
		return errEOPValues
	}
	for _, value := range []float64{day.poleX, day.poleY, day.ut1MinusUTC} {
		e.days = binary.LittleEndian.AppendUint32(e.days, uint32(int32(math.Round(value/eopUnit))))
	}
	if !day.predicted {
		e.measured = e.count()
	}
	return nil
}

func parseEOPLine(line string) (eopLine, error) {
	if len(line) >= 15 && line[12] == '.' && line[6] == ' ' {
		return parseFinalsLine(line)
	}
	// The other forms are: year, month, day, [hour,] MJD, x, y, UT1−UTC, and more.
	line = strings.TrimSpace(line)
	if len(line) > 10 && line[4] == '-' {
		line = strings.Replace(line, "-", " ", 2)
	}
	fields := strings.Fields(strings.ReplaceAll(line, ",", " "))
	if len(fields) > 7 && len(fields[3]) <= 2 {
		fields = append(fields[:3], fields[4:]...)
	}
	if len(fields) < 7 {
		return eopLine{}, errNotEOP
	}
	return parseEOPFields(fields[:7], fields[len(fields)-1] == "P")
}

// parseFinalsLine reads the columns that the IERS's readme.finals2000A lists.
func parseFinalsLine(line string) (eopLine, error) {
	if strings.TrimSpace(line[15:]) == "" {
		return eopLine{}, errBlankDay
	}
	if len(line) < 68 {
		return eopLine{}, errNotEOP
	}
	fields := []string{line[:2], line[2:4], line[4:6], line[7:15], line[18:27], line[37:46], line[58:68]}
	return parseEOPFields(fields, line[57] == 'P')
}

// iersHeader has the names of the columns of the IERS's CSV.
type iersHeader []string

func (h iersHeader) parseLine(line string) (eopLine, error) {
	cells := strings.Split(strings.TrimSpace(line), ";")
	var fields []string
	predicted := false
	for _, name := range [...]string{"Year", "Month", "Day", "MJD", "x_pole", "y_pole", "UT1-UTC"} {
		i := slices.Index(h, name)
		switch {
		case i < 0:
			return eopLine{}, fmt.Errorf("the header has no column %s", name)
		case i >= len(cells):
			return eopLine{}, fmt.Errorf("the line ends before its %s", name)
		case cells[i] == "":
			return eopLine{}, errBlankDay
		}
		// A column called Type stands before each group of values.
		fields, predicted = append(fields, cells[i]), i > 0 && cells[i-1] == "prediction"
	}
	return parseEOPFields(fields, predicted)
}

// parseEOPFields reads year, month, day, MJD, x, y and UT1−UTC. It checks the date against the MJD, to refuse a file
// whose columns are in another order.
func parseEOPFields(fields []string, predicted bool) (eopLine, error) {
	const firstMJD, lastMJD = 15020, 124000 // the years 1900 and 2198
	var v [7]float64
	for i, field := range fields {
		value, ok := pipe.ParseNumber([]byte(strings.TrimSpace(field)))
		if !ok {
			return eopLine{}, errNotEOP
		}
		v[i] = value
	}
	if v[3] < firstMJD || v[3] > lastMJD {
		return eopLine{}, errNotEOP
	}
	year, month, day := time.Unix((int64(v[3])-unixEpochMJD)*secondsPerDay, 0).UTC().Date()
	if year%100 != int(v[0])%100 || int(month) != int(v[1]) || day != int(v[2]) {
		return eopLine{}, errNotEOP
	}
	return eopLine{eopValues{v[4], v[5], v[6]}, v[3], predicted}, nil
}
