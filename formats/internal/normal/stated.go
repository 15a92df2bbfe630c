package normal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"orbpipe/pipe"
)

// said is what has been stated of a column's unit, zone or frame, and by what.
type said struct {
	value  string
	weight weight
	source string
}

func (s statement) source() string {
	if s.column != "" {
		return fmt.Sprintf("column %q", s.column)
	}
	return cmp.Or(s.aside, fmt.Sprintf("line %d", s.line))
}

// remarkWords end the names of columns that speak of other columns, such as time_system and range_unit.
var remarkWords = setOf("unit units system sys timesystem timesys scale timescale zone timezone tz offset utcoffset " +
	"clock origin standard ref reference base frame name type crs datum ellipsoid center centre body")

// remark is a column that speaks of others, as its name shows.
type remark struct {
	first []byte // the cell by which the table was planned
}

// statementsIn gives what a cell of a remark says.
func (t *Table) statementsIn(c *column, cell []byte) []statement {
	name := strings.Join(words(c.given), " ")
	if name == "scale" || name == "zone" {
		name = "time"
	}
	all := parseNote(name + ": " + string(cell[:min(len(cell), mostNoteBytes)]))
	for i := range all {
		all[i].column = c.given
	}
	return all
}

// isRemark tells a column whose name promises a statement. In a table that is not recognised, only a time scale counts.
func (t *Table) isRemark(c *column) bool {
	parts, key := words(c.given), nameKey(c.given)
	switch {
	case c.field != nil || c.fixed || c.dropped || len(parts) == 0:
		return false
	case t.kind == unrelated:
		return key == "timesystem" || key == "timescale"
	case parts[len(parts)-1] == "name" || parts[len(parts)-1] == "type":
		of := parts[:len(parts)-1]
		return len(of) > 0 && (keys[strings.Join(of, "")] != "" || keys[of[len(of)-1]] != "" || timeWords[of[0]])
	default:
		return remarkWords[parts[len(parts)-1]] || parts[0] == "unit" || parts[0] == "units"
	}
}

// applyStatements settles each column's unit, zone and frame by all that the file says. It drops the remarks that have
// been acted on, since they would not be true of the output.
func (t *Table) applyStatements(all []statement, sample *pipe.Batch) error {
	for i := range t.columns {
		c := &t.columns[i]
		if c.frame != "" {
			all = append(all, statement{subject: aboutFrame, value: c.frame, weight: specific, column: c.given})
		}
		if t.isRemark(c) {
			first := bytes.Clone(firstCell(sample, i))
			if said := t.statementsIn(c, first); len(said) > 0 || !isNumeral(first) {
				c.remark, all = &remark{first}, append(all, said...)
			}
		}
		c.ownZone = c.isTime && c.namesZone(sample, i)
	}
	slices.SortStableFunc(all, func(a, b statement) int { return cmp.Compare(b.weight, a.weight) })
	for _, s := range all {
		converts, err := t.apply(s, false)
		if err != nil {
			return err
		}
		t.noted = t.noted || converts && s.column == ""
		for i := 0; converts && i < t.width; i++ {
			c := &t.columns[i]
			c.dropped = c.dropped || c.remark != nil && c.given == s.column
		}
	}
	return nil
}

// namesZone tells whether the first date of a column has a zone of its own.
func (c *column) namesZone(sample *pipe.Batch, at int) bool {
	for i := range sample.Len() {
		if text := c.parts.text(sample.Row(i), at); len(text) > 0 {
			own, _ := scanDate(string(text))
			return own.hasZone
		}
	}
	return false
}

// apply follows a statement, and tells whether it names other than the standard unit, zone or frame of some column.
// One that comes late, after the first row, must agree with how the table is being read.
func (t *Table) apply(s statement, late bool) (converts bool, err error) {
	switch s.subject {
	case aboutFrame, aboutCovarianceFrame, aboutCentre:
		return t.applyFrame(s, late)
	case aboutTime:
		if t.kind == unrelated && !isZone(s.value) {
			return false, nil // such as "time scale: hourly"
		}
	}
	for i := range t.columns {
		c := &t.columns[i]
		if !c.heeds(s) {
			continue
		}
		if s.refusal != "" {
			return false, fmt.Errorf("%s says that %s; convert them, and take that out", s.source(), s.refusal)
		}
		same := func(a, b string) bool { return c.quantity().sameUnit(a, b) }
		advice := t.unitAdvice(c.name, "UNIT")
		if c.isTime {
			same, advice = sameZone, "give --unit time=ZONE, such as UTC, +01:00, TAI or GPS"
		}
		if err := c.said.take(s, same, late); err != nil {
			return false, fmt.Errorf("%w for %s; %s", err, c.name, advice)
		}
		converts = converts || s.weight > hinted && !same(s.value, "")
	}
	return converts, nil
}

// heeds tells whether a statement is about the column.
func (c *column) heeds(s statement) bool {
	switch q := c.quantity(); {
	case s.subject == aboutTime: // a cell's own zone settles all but an atomic scale
		return c.isTime && (!c.ownZone || s.weight > hinted && scaleNames[nameKey(s.value)] != 0)
	case c.isTime || q <= dayNumber:
		return false
	case s.subject != aboutAll && !slices.Contains(classes[s.subject], q) && !slices.Contains(c.field.keys, s.subject):
		return false
	case s.subject == "position" || s.subject == "coordinate" || s.subject == "state":
		return c.field.kinds&(detections|sensors) == 0 && q.unit(s.value) != nil &&
			(q == latitude || q == longitude || len(c.name) <= len("vx"))
	case s.refusal != "":
		return c.said.weight != flagged && !strings.Contains(nameKey(c.given), "ellips") && nameKey(c.given) != "hae"
	default:
		return q.unit(s.value) != nil || !isUnit(strings.ToLower(s.value)) && s.subject != aboutAll || s.value == "Mm"
	}
}

// take weighs a statement against what has been said. Same tells whether two values mean the same, "" being the standard.
func (known *said) take(s statement, same func(a, b string) bool, late bool) error {
	switch agrees := same(s.value, known.value); {
	case s.weight < known.weight, agrees && (late || s.weight == known.weight || s.weight == hinted):
		return nil
	case late:
		return fmt.Errorf("%s says %s, but the rows above were read otherwise", s.source(), s.value)
	case s.weight == hinted:
		return fmt.Errorf("%s mentions %s, which may or may not hold", s.source(), s.value)
	case s.weight == known.weight:
		return fmt.Errorf("%s says %s, but %s says %s", s.source(), s.value, known.source, known.value)
	}
	*known = said{s.value, s.weight, s.source()}
	return nil
}

// Check refuses notes among or below the rows that say other than what those above were read by.
func (t *Table) Check(notes Notes) *pipe.DataError {
	for _, s := range notes.said {
		if _, err := t.apply(s, true); err != nil {
			return t.in.Fault(s.line, err)
		}
	}
	return nil
}

// Noted tells whether a title or a comment has changed how the table is read.
func (t *Table) Noted() bool { return t.noted }

// checkRemark refuses a cell that says other than the column's first did.
func (t *Table) checkRemark(c *column, cell []byte) (err error) {
	if !bytes.Equal(cell, c.remark.first) {
		for _, s := range t.statementsIn(c, cell) {
			_, fault := t.apply(s, true)
			err = cmp.Or(err, fault)
		}
	}
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), statement{column: c.given}.source()+" "))
	}
	return nil
}
