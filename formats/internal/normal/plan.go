package normal

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// CheckOptions gives the usage error of a flag that is wrong whatever the input.
func CheckOptions(options codec.ReadOptions) error {
	for flag, pairs := range map[string][]string{"--column range=Dist": options.Column, "--unit range=m": options.Unit} {
		for _, pair := range pairs {
			if name, value, _ := strings.Cut(pair, "="); name == "" || value == "" {
				return pipe.Usagef("%s: %q should be a name, = and a value, as in %s", strings.Fields(flag)[0], pair, flag)
			}
		}
	}
	if options.Decimal != "" && decimalMark(options) == 0 {
		return pipe.Usagef("--decimal: %q is neither comma nor point", options.Decimal)
	}
	if options.TimeFormat != "" {
		return new(dateReader).setFormat(options.TimeFormat)
	}
	return nil
}

func decimalMark(options codec.ReadOptions) byte {
	return map[string]byte{"comma": ',', ",": ',', "point": '.', ".": '.'}[options.Decimal]
}

func (c *column) quantity() quantity {
	if c.field == nil {
		return plain
	}
	return c.field.quantity
}

// numeric tells whether the column is a standard one of numbers.
func (c *column) numeric() bool {
	return c.dates == nil && (c.field != nil && c.field.quantity >= plain || c.name == "mjd" || c.name == "ts")
}

// names gives the columns of the tuples.
func (t *Table) names() (names []string) {
	for _, c := range t.columns {
		if !c.dropped {
			names = append(names, c.name)
		}
	}
	return names
}

// plan settles what the file and the flags say of each column.
func (t *Table) plan(h Header) (err error) {
	if t.columns, err = newColumns(h.Names, t.options); err != nil {
		return err
	}
	t.kind = kindOf(t.columns, t.options.Expect)
	t.numbers.advice = "give the decimal mark with --decimal comma or --decimal point"
	if t.kind == stations {
		t.numbers.advice = "write it with a fourth decimal, or without the mark"
	}
	kinds := t.kind
	if t.kind == stations {
		kinds |= [...]kind{codec.Stations: earthFixed, codec.Sensors: earthFixed | sensors}[t.options.Expect]
	}
	if err := assign(t.columns, kinds); err != nil {
		return err
	}
	for i, unit := range h.Units[:min(len(h.Units), len(t.columns))] {
		if unit = strings.Trim(unit, "([{ }])"); unitKey(unit) != "" {
			t.columns[i].stated = unit
		}
	}
	if err := t.planAngles(h.Sample); err != nil {
		return err
	}
	t.planParts(h.Sample)
	t.findFrame(h.Sample)
	statements := append(t.readHeader(), h.Notes.said...)
	for _, pair := range t.options.Unit {
		if err := t.stateUnit(pair); err != nil {
			return err
		}
	}
	if err := t.applyStatements(statements, h.Sample); err != nil {
		return err
	}
	t.planFrame()
	if err := t.planDates(h.Sample); err != nil {
		return err
	}
	return t.planUnits()
}

// readHeader notes the unit or zone that each column's name states. It gives those stated by the parts of dates.
func (t *Table) readHeader() (all []statement) {
	for i := range t.columns {
		c := &t.columns[i]
		value := c.stated
		if c.isTime {
			if _, value, _ = cutZone(c.given); isZone(c.stated) {
				value = c.stated
			}
			if isZone(c.stated) || value != "" && strings.EqualFold(c.stated, value+" time") {
				c.stated = ""
			}
			all = append(all, c.parts.statements()...)
		}
		if unitKey(value) != "" {
			c.said = said{value, specific, fmt.Sprintf("column %q", c.given)}
		}
	}
	return all
}

func (t *Table) planUnits() error {
	for i := range t.columns {
		c := &t.columns[i]
		q := c.quantity()
		if c.name == "ts" && c.dates == nil {
			q = interval
		}
		if q <= dayNumber || c.said.value == "" {
			continue
		}
		if c.unit = q.unit(c.said.value); c.unit == nil {
			return fmt.Errorf("%s: the unit %q is not one of %s; %s",
				c.said.source, c.said.value, q.unitNames(), t.unitAdvice(c.name, "UNIT"))
		}
	}
	return nil
}

// stateUnit applies one --unit NAME=UNIT.
func (t *Table) stateUnit(pair string) error {
	name, unit, _ := strings.Cut(pair, "=")
	if name == "frame" && t.kind == orbits {
		t.frame = said{cmp.Or(frameNamed(nameKey(unit)), unit), flagged, "--unit"}
		return nil
	}
	named, found := find(t.columns, name), false
	for i := range t.columns {
		c := &t.columns[i]
		// A zone for time holds for every column of times but those that name their own.
		isTime := name == "time" && c.isTime && (c.said.weight == unstated || i == t.stampColumn())
		if isTime || i == named && c.isTime {
			c.stated, found = unit, true
			if !new(dateReader).setUnit(unit) || isZone(unit) {
				c.stated, c.said = "", said{unit, flagged, "--unit"}
			}
			continue
		}
		if i != named && (c.field == nil || c.field.group() != name) || c.isTime {
			continue
		}
		if c.field == nil {
			c.field = fieldNamed(strings.ToLower(c.name))
		}
		switch {
		case c.field == nil || c.field.quantity == label || c.field.quantity == plain:
			return pipe.Usagef("--unit %s: only a standard column with a unit can be converted; "+
				"name it with --column", pair)
		case c.field.quantity == date || c.field.quantity == dayNumber:
			c.isTime = true
		case !c.field.takes(unit):
			return pipe.Usagef("--unit %s: choose from %s", pair, c.field.quantity.unitNames())
		}
		c.said, found = said{unit, flagged, "--unit"}, true
	}
	if !found && fieldNamed(name) != nil {
		t.in.Warn(fmt.Sprintf("--unit %s changes nothing in input that has no column %s", pair, name))
	} else if !found {
		return fmt.Errorf("--unit %s: there is no column %q; nearest: %s",
			pair, name, strings.Join(pipe.Nearest(name, t.names()), ", "))
	}
	return nil
}

// stampColumn gives the position of the timestamp, or −1.
func (t *Table) stampColumn() int {
	return find(t.columns, cmp.Or(t.options.Time, pipe.NewSchema(t.names()...).Timestamp))
}

// planDates finds the columns that hold dates: the timestamp, unless it is a plain count, and the standard ones.
func (t *Table) planDates(sample *pipe.Batch) error {
	stamp := t.stampColumn()
	for i := range t.columns {
		c := &t.columns[i]
		if i == stamp && !t.holdsDates(c, firstCell(sample, i)) || i != stamp && c.quantity() != date {
			continue
		}
		c.dates = &dateReader{stamps: i == stamp, strict: c.parts.adds() || i >= t.width}
		if key := nameKey(c.given); strings.Contains(key, "mjd") || strings.HasPrefix(key, "modifiedjulian") {
			c.dates.count = "mjd"
		}
		for _, s := range [...]said{{value: c.stated, source: fmt.Sprintf("column %q", c.given)}, c.said} {
			if s.value != "" && !c.dates.setUnit(s.value) {
				return fmt.Errorf("%s: %q is no zone or time scale that is known; "+
					"give --unit time=ZONE, such as UTC, +01:00, TAI, GPS or TT", s.source, s.value)
			}
		}
		if i != stamp {
			continue
		}
		if t.options.TimeFormat != "" {
			_ = c.dates.setFormat(t.options.TimeFormat) // CheckOptions has passed it
		}
		if c.name == "mjd" || c.name == "ts" {
			c.name = "time"
			if t.options.Time != "" {
				t.options.Time = c.name
			}
		}
	}
	return nil
}

// holdsDates tells whether the timestamp is to be brought to ISO 8601, rather than kept as an MJD or as seconds.
func (t *Table) holdsDates(c *column, first []byte) bool {
	numeric := isNumeral(first)
	switch format := strings.ToLower(t.options.TimeFormat); {
	case c.name == "mjd":
		return format != "" && format != "mjd" || nameKey(c.stated) != "" && dayNumber.unit(c.stated) == nil ||
			!sameZone(c.said.value, "") || c.parts.adds()
	case format != "":
		return true
	case c.name == "ts":
		return t.kind != unrelated && !numeric && IsValue(string(first))
	default:
		return !numeric || t.options.Time == "" || t.kind != unrelated
	}
}

// cellOf gives nothing for a column that the table has added.
func cellOf(row pipe.Row, column int) []byte {
	if column >= row.Len() {
		return nil
	}
	return row.Cell(column)
}

func firstCell(sample *pipe.Batch, column int) []byte {
	for i := range sample.Len() {
		if cell := bytes.TrimSpace(cellOf(sample.Row(i), column)); len(cell) > 0 {
			return cell
		}
	}
	return nil
}

// study learns from the first rows the decimal mark, the order of dates, and whether units are plausible.
func (t *Table) study(sample *pipe.Batch) *pipe.DataError {
	t.studied = true
	for i := range t.columns {
		switch c := &t.columns[i]; {
		case c.dates != nil:
			t.studyDates(c, sample, i)
		case c.numeric():
			t.studyNumbers(sample, i)
		case c.field != nil:
			c.whole = strings.HasSuffix(c.name, "_id") && firstCell(sample, i) != nil &&
				allCells(sample, i, func(cell []byte) bool { return len(wholeNumber(cell)) < len(cell) })
		case t.localNumbers && !c.dropped:
			c.loose = allCells(sample, i, isNumeral)
			if c.loose {
				t.studyNumbers(sample, i)
			}
		}
	}
	for i := range t.columns {
		if c := &t.columns[i]; c.numeric() && c.unit == nil {
			if err := t.checkBareUnit(c, sample, i); err != nil {
				return &pipe.DataError{Place: sample.Stamp(0).Place, Column: c.given, Cause: err}
			}
		}
	}
	t.planChecks()
	return nil
}

// allCells tests the cells of a column that are not null.
func allCells(sample *pipe.Batch, column int, holds func([]byte) bool) bool {
	for i := range sample.Len() {
		if cell := cellOf(sample.Row(i), column); !isNull(cell) && !holds(cell) {
			return false
		}
	}
	return true
}

// wholeNumber takes the decimals from 12.0, which is how pandas saves identifiers once one is missing.
func wholeNumber(cell []byte) []byte {
	digits := leadingDigits(cell)
	if rest := string(cell[digits:]); digits > 0 && (rest == ".0" || rest == ",0") {
		return cell[:digits]
	}
	return cell
}

func (t *Table) studyNumbers(sample *pipe.Batch, column int) {
	for i := range sample.Len() {
		cell := sample.Row(i).Cell(column)
		if t.numbers.point.decimal && bytes.IndexByte(cell, ',') < 0 {
			continue // it has nothing new to show
		}
		if n, ok := scanNumeral(bytes.TrimSpace(cell)); ok {
			t.numbers.learn(n)
		}
	}
}

func (t *Table) studyDates(dated *column, sample *pipe.Batch, column int) {
	previous, step := math.NaN(), math.Inf(1)
	for i := range sample.Len() {
		text := dated.parts.text(sample.Row(i), column)
		if len(text) > 4 && text[4] == '-' {
			continue // the year comes first
		}
		if n, ok := scanNumeral(text); ok && len(n.rest) == 0 {
			value, _ := pipe.ParseNumber(n.appendPlain(nil))
			if gap := math.Abs(value - previous); gap > 0 {
				step = min(step, gap)
			}
			previous = value
		} else if c, ok := scanDate(string(text)); ok {
			dated.dates.learnOrder(c)
		}
	}
	if !math.IsInf(step, 1) {
		t.timeStep = step
	}
}
