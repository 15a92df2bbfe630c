package normal

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

var symbols = strings.NewReplacer("°", " deg ", "º", " deg ", "%", " pct ", "²", "2", "µ", "u", "μ", "u")

// words splits a name at punctuation and where a capital follows a small letter, and puts it in lower case.
func words(name string) []string {
	spaced, previous := make([]byte, 0, 64), ' '
	for _, c := range symbols.Replace(name) {
		if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced = append(spaced, ' ')
		}
		spaced, previous = utf8.AppendRune(spaced, unicode.ToLower(c)), c
	}
	return strings.FieldsFunc(string(spaced), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// nameKey is the form in which names and units are compared: Range-Rate gives rangerate, and km/s gives kms.
func nameKey(name string) string { return strings.Join(words(name), "") }

// reading is one way to understand a column's name.
type reading struct {
	field *field
	unit  string // as the header has it
	frame string
	rank  int // the lowest wins where several columns could be one field
}

// aliasRank is the step from a field's name to each further alias. The ranks between say how well the unit fits.
const aliasRank = 4

// mostWords is more than any standard name and its unit have.
const mostWords = 8

// readings gives the fields that a name could stand for, with the unit, zone or frame that it states.
func readings(name string) []reading {
	all := unitReadings(name)
	if rest, frame := cutFrame(name); frame != "" {
		all = slices.DeleteFunc(all, reading.isComponent)
		for _, r := range unitReadings(rest) {
			if r.isComponent() {
				r.frame, r.rank = frame, r.rank+1
				all = append(all, r)
			}
		}
	}
	// A time in another zone or scale comes after one that is plain, and before a bare date.
	rest, zone, bracketed := cutZone(name)
	for _, m := range meanings[cmp.Or(strings.Join(rest, ""), "time")] {
		if zone != "" && (m.field.quantity == date || m.field.quantity == dayNumber) &&
			!slices.ContainsFunc(all, func(r reading) bool { return r.field == m.field }) {
			all = append(all, reading{field: m.field, unit: bracketed, rank: aliasRank*max(m.rank, len(m.field.keys)-2) + 3})
		}
	}
	return all
}

func (r reading) isComponent() bool { return slices.Contains(stateComponents[:], r.field.name) }

// unitReadings gives the fields that a name could stand for, with the unit that follows it or stands in brackets.
func unitReadings(name string) (all []reading) {
	base, bracketed := strings.TrimPrefix(name, "%"), "" // MATLAB's comment, not a unit
	if open := strings.IndexAny(name, "([{"); open > 0 {
		base, bracketed = name[:open], strings.Trim(name[open:], "([{ }])")
	}
	parts := words(base)
	for n := len(parts); n > 0 && len(parts) <= mostWords; n-- {
		suffix := strings.TrimPrefix(strings.Join(parts[n:], "_"), "in_")
		for _, m := range meanings[strings.Join(parts[:n], "")] {
			if suffix != "" && !m.field.takes(suffix) {
				continue // a different column, such as range_error
			}
			r := reading{field: m.field, unit: cmp.Or(bracketed, suffix), rank: aliasRank * m.rank}
			if r.unit == "mm" && strings.HasSuffix(name, "Mm") {
				r.unit = "mm or Mm" // the capital may only start a word
			}
			switch {
			case name == m.field.name:
			case m.field.quantity.unit(r.unit).converts():
				r.rank += 2
			case r.unit == "" || m.field.takes(r.unit):
				r.rank++
			default:
				r.rank += 3
			}
			all = append(all, r)
		}
	}
	return all
}

// takes tells whether the text is one of the field's units.
func (f *field) takes(unit string) bool {
	if f.quantity == date {
		return new(dateReader).setUnit(unit)
	}
	return f.quantity.unit(unit) != nil
}

// column is one column of the input, and what becomes of it.
type column struct {
	given    string // the name in the input
	name     string
	readings []reading
	fixed    bool // a flag has settled the name
	field    *field
	stated   string // the unit, as the header or a flag gives it
	frame    string // as the header gives it
	said     said   // the unit or zone, once all that the file says has been weighed

	isTime  bool
	ownZone bool // its first cell names a zone
	parts   *dateParts
	angle   *angleParts
	remark  *remark
	dropped bool // another column has taken in what it says
	// fill stands for empty cells or, with overwrite, for all.
	fill      string
	overwrite bool

	unit  *unit
	dates *dateReader
	loose bool // not a standard column, but one of numbers that may have decimal commas
	whole bool // of identifiers that were saved as 1.0, 2.0
}

// newColumns takes the header's names, and applies --column and --time to them.
func newColumns(names []string, options codec.ReadOptions) ([]column, error) {
	columns := make([]column, len(names))
	for i, name := range names {
		name = cmp.Or(strings.TrimSpace(name), nameless(i))
		columns[i] = column{given: name, name: name, readings: readings(name)}
	}
	for _, pair := range options.Column {
		if err := rename(columns, pair); err != nil {
			return columns, err
		}
	}
	if i := find(columns, options.Time); i >= 0 && !isTimestampName(options.Time) {
		columns[i].fixed = true // later stages know it by this name
	}
	return columns, nil
}

func nameless(position int) string { return "column_" + strconv.Itoa(position+1) }

func isTimestampName(name string) bool {
	return pipe.NewSchema(strings.ToLower(name)).Timestamp != ""
}

// find gives the position of a column by its present name, or else by that in the input, or −1.
func find(columns []column, name string) int {
	if i := slices.IndexFunc(columns, func(c column) bool { return c.name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(columns, func(c column) bool {
		return strings.EqualFold(c.name, name) || strings.EqualFold(c.given, name)
	})
}

func givenNames(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.given
	}
	return names
}

// rename applies one --column NAME=COLUMN.
func rename(columns []column, pair string) error {
	name, from, _ := strings.Cut(pair, "=")
	i := slices.Index(givenNames(columns), from)
	if position, err := strconv.Atoi(from); i < 0 && err == nil && position >= 1 && position <= len(columns) {
		i = position - 1
	} else if i < 0 {
		i = find(columns, from)
	}
	if i < 0 {
		if fieldNamed(from) != nil && fieldNamed(name) == nil {
			return pipe.Usagef("--column %s: the new name comes first, as in --column %s=%s", pair, from, name)
		} else if find(columns, name) >= 0 {
			return nil // this file already has the new name, so the flag is meant for other files
		}
		return fmt.Errorf("--column %s: there is no column %q; nearest: %s",
			pair, from, strings.Join(pipe.Nearest(from, givenNames(columns)), ", "))
	}
	for j := range columns {
		if c := &columns[j]; j != i && c.name == name && !c.fixed {
			c.name, c.readings = name+"_"+strconv.Itoa(j+1), nil
		}
	}
	c := &columns[i]
	c.name, c.fixed, c.readings = name, true, nil
	if f := fieldNamed(name); f != nil {
		r := reading{field: f, unit: f.unitIn(c.given), rank: -1}
		if rest, frame := cutFrame(c.given); r.isComponent() {
			r.unit, r.frame = f.unitIn(rest), frame
		}
		c.readings = []reading{r}
	}
	return nil
}

// unitIn gives the unit at the end of any name, such as Entfernung [m] or dist_m.
func (f *field) unitIn(name string) string {
	if open := strings.IndexAny(name, "([{"); open > 0 {
		return strings.Trim(name[open:], "([{ }])")
	}
	parts := words(name)
	for n := max(1, len(parts)-mostWords); n < len(parts); n++ {
		if suffix := strings.Join(parts[n:], "_"); f.takes(suffix) {
			return suffix
		}
	}
	return ""
}

func anyReading(columns []column, holds func(reading) bool) bool {
	return slices.ContainsFunc(columns, func(c column) bool { return slices.ContainsFunc(c.readings, holds) })
}

// kindOf tells what a header looks like.
func kindOf(columns []column, expected codec.Expected) kind {
	count := func(names ...string) (n int) {
		for _, name := range names {
			if anyReading(columns, func(r reading) bool { return r.field.name == name }) {
				n++
			}
		}
		return n
	}
	spelt := func(name string) bool {
		return slices.ContainsFunc(columns, func(c column) bool { return strings.HasPrefix(strings.ToLower(c.name), name) })
	}
	switch {
	case expected != 0 && (count("latitude", "longitude") == 2 || count("x", "y", "z") == 3 && count("station") == 1):
		return stations
	case count("azimuth", "elevation") == 2, count("range", "azimuth", "elevation") == 2 && spelt("range"):
		return detections
	case count(stateComponents[:]...) == len(stateComponents):
		return orbits
	case count("station", "latitude", "longitude", "height_m") == 4 &&
		!slices.ContainsFunc(columns, func(c column) bool { return isTimestampName(c.name) }):
		return stations
	case count("mean_motion", "raan", "arg_perigee") == 3:
		return elements
	default:
		return unrelated
	}
}

// assign gives each field of the kind to the column that is likeliest to hold it.
func assign(columns []column, k kind) error {
	type claim struct {
		column *column
		reading
	}
	var claims []claim
	stamped := anyReading(columns, func(r reading) bool { return r.rank < aliasRank && isTimestampName(r.field.name) })
	for i := range columns {
		for _, r := range columns[i].readings {
			needless := r.field.name == "time" && r.rank >= aliasRank && stamped // an alias beside a real timestamp
			if r.rank < 0 || r.field.kinds&k != 0 && !columns[i].fixed && !needless {
				claims = append(claims, claim{&columns[i], r})
			}
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(a.rank, b.rank) })
	granted := make(map[string]claim, len(claims))
	for _, c := range claims {
		switch first, taken := granted[c.field.name]; {
		case c.column.field != nil:
		case !taken:
			granted[c.field.name] = c
			c.column.name, c.column.field, c.column.stated, c.column.frame = c.field.name, c.field, c.unit, c.frame
		case first.rank == c.rank && first.column.given != c.column.given:
			return fmt.Errorf("both %q and %q could be %s; choose one with --column '%[3]s=%[1]s'",
				first.column.given, c.column.given, c.field.name)
		}
	}
	lowerTimestamps(columns)
	return nil
}

// lowerTimestamps puts names such as Time and MJD in lower case, so that any table's timestamp is found.
func lowerTimestamps(columns []column) {
	for i := range columns {
		c := &columns[i]
		lower := strings.ToLower(c.name)
		isLower := func(other column) bool { return other.name == lower }
		if !c.fixed && isTimestampName(lower) && !slices.ContainsFunc(columns, isLower) {
			c.name = lower
		}
	}
}

// Recognises tells whether a header looks like that of detections, orbits, stations or element sets.
func Recognises(names []string, options codec.ReadOptions) bool {
	return KindName(names, options) != ""
}

// StationsKind is the KindName of stations.
const StationsKind = "stations"

var kindNames = map[kind]string{
	detections: "detections", orbits: "orbits", stations: StationsKind, elements: "element sets",
}

// KindName gives the kind of table that a header looks like, or nothing.
func KindName(names []string, options codec.ReadOptions) string {
	options.Column = slices.DeleteFunc(slices.Clone(options.Column), IsByPosition) // these fit any row
	columns, _ := newColumns(names[:min(len(names), codec.MaxColumns)], options)   // New reports faults
	return kindNames[kindOf(columns, options.Expect)]
}

// IsByPosition tells whether a --column names its column by number.
func IsByPosition(pair string) bool {
	_, from, _ := strings.Cut(pair, "=")
	_, err := strconv.Atoi(from)
	return err == nil
}

// IsUnitsRow tells whether the row below a header gives the units of its columns.
func IsUnitsRow(names, cells []string) bool {
	some := false
	for i, cell := range cells[:min(len(cells), len(names))] {
		if IsValue(cell) {
			return false
		}
		some = some || cell != "" && slices.ContainsFunc(readings(names[i]), func(r reading) bool {
			return r.field.quantity > plain && (cell == "-" || r.field.takes(cell))
		})
	}
	return some
}
