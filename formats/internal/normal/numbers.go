package normal

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"orbpipe/pipe"
)

// numeral is a number as people write it, such as −1.234,5 or 1 234.5e3, and whatever follows it.
type numeral struct {
	negative bool
	digits   []byte // with its marks
	exponent []byte // without its letter
	rest     []byte
	decimal  byte // the mark before the fraction, or 0
	grouping byte // a point or comma between thousands, or 0
	// ambiguous says that the only mark could as well stand between thousands, as in 1,234.
	ambiguous bool
}

// thousandsSpaces are the marks that can only stand between thousands.
var thousandsSpaces = [...]string{" ", "'", "\u00a0", "\u202f", "\u2009", "’"}

func isDigit(c byte) bool { return c-'0' <= 9 }

func leadingDigits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// markLength gives the size of the mark that text starts with, or 0.
func markLength(text []byte) int {
	if len(text) > 0 && (text[0] == '.' || text[0] == ',') {
		return 1
	}
	for _, space := range thousandsSpaces {
		if after, ok := bytes.CutPrefix(text, []byte(space)); ok && leadingDigits(after) == 3 {
			return len(space)
		}
	}
	return 0
}

func scanNumeral(text []byte) (n numeral, ok bool) {
	if len(text) > 0 && !isDigit(text[0]) {
		for _, sign := range [...]string{"-", "+", "−", "–"} {
			if after, signed := bytes.CutPrefix(text, []byte(sign)); signed {
				text, n.negative = after, sign != "+"
				break
			}
		}
	}
	first := leadingDigits(text)
	canGroup := first >= 1 && first <= 3 && text[0] != '0'
	end, marks, run := first, 0, 0
	var firstMark, lastMark byte
	for end < len(text) {
		size := markLength(text[end:])
		if size == 0 {
			break
		}
		if marks++; marks == 1 {
			firstMark = text[end]
		} else if !canGroup || run != 3 || lastMark != firstMark {
			return n, false
		}
		lastMark, run = text[end], leadingDigits(text[end+size:])
		end += size + run
	}
	n.digits, n.rest = text[:end], text[end:]
	n.cutExponent()
	if isDecimal := lastMark == '.' || lastMark == ','; isDecimal && (marks == 1 || lastMark != firstMark) {
		n.decimal, n.ambiguous = lastMark, marks == 1 && canGroup && run == 3 && n.exponent == nil
	} else if marks > 0 && (!canGroup || run != 3 || lastMark != firstMark) {
		return n, false
	}
	if marks > 1 && (firstMark == '.' || firstMark == ',') {
		n.grouping = firstMark
	}
	return n, first+run > 0
}

// isNumeral tells whether a cell is a number with nothing after it.
func isNumeral(cell []byte) bool {
	n, ok := scanNumeral(cell)
	return ok && len(n.rest) == 0
}

// cutExponent also takes Fortran's 1.5D+03.
func (n *numeral) cutExponent() {
	if len(n.rest) < 2 || n.rest[0]|0x20 != 'e' && n.rest[0]|0x20 != 'd' {
		return
	}
	start := 1
	if n.rest[1] == '+' || n.rest[1] == '-' {
		start = 2
	}
	if digits := leadingDigits(n.rest[start:]); digits > 0 {
		n.exponent, n.rest = n.rest[1:start+digits], n.rest[start+digits:]
	}
}

func (n *numeral) appendPlain(dst []byte) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	for _, c := range n.digits {
		if isDigit(c) {
			dst = append(dst, c)
		} else if c == n.decimal {
			dst = append(dst, '.')
		}
	}
	if n.exponent != nil {
		dst = append(append(dst, 'e'), n.exponent...)
	}
	return dst
}

// numberStyle is what an input has shown of how it writes numbers.
type numberStyle struct {
	forced       byte // the decimal mark, where --decimal gives it
	point, comma markUse
	advice       string // tells the user how to settle an ambiguous mark
}

type markUse struct{ decimal, grouping bool }

func (s *numberStyle) use(mark byte) *markUse {
	if mark == ',' {
		return &s.comma
	}
	return &s.point
}

func (s *numberStyle) learn(n numeral) {
	if n.decimal != 0 && !n.ambiguous {
		s.use(n.decimal).decimal = true
	}
	if n.grouping != 0 {
		s.use(n.grouping).grouping = true
	}
}

// pointMayGroup tells whether a point may stand between thousands, so that even a cell such as 1.234 needs a look.
func (s *numberStyle) pointMayGroup() bool {
	return s.forced == ',' || s.forced == 0 && !s.point.decimal && (s.comma.decimal || s.point.grouping)
}

// onlyPoints tells whether the input has shown decimal points, and no decimal comma.
func (s *numberStyle) onlyPoints() bool { return s.forced == 0 && s.point.decimal && !s.comma.decimal }

// settle decides what an ambiguous mark means.
func (s *numberStyle) settle(n *numeral) error {
	use := s.use(n.decimal)
	switch {
	case !n.ambiguous:
		s.learn(*n)
	case s.forced != 0:
		if s.forced != n.decimal {
			n.decimal = 0
		}
	case n.decimal == '.' && !s.pointMayGroup(), use.decimal && !use.grouping:
	case use.grouping && !use.decimal:
		n.decimal = 0
	default:
		whole, part, _ := strings.Cut(string(n.digits), string(n.decimal))
		return fmt.Errorf("%s could be %s.%s or %[2]s%[3]s; %s", n.digits, whole, part, s.advice)
	}
	return nil
}

// nullWords are what programs write for a missing number.
var nullWords = [...]string{"nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none", "nil", `\n`, "-", "--", "—"}

func isNull(cell []byte) bool {
	return len(cell) == 0 || !isDigit(cell[len(cell)-1]) &&
		slices.ContainsFunc(nullWords[:], func(word string) bool { return bytes.EqualFold(cell, []byte(word)) })
}

// IsValue tells whether a cell is a number or a date, and so no name.
func IsValue(cell string) bool {
	n, ok := scanNumeral([]byte(cell))
	if ok && len(n.rest) == 0 {
		return true
	}
	if !strings.ContainsAny(cell, "0123456789") {
		return false
	}
	_, ok = scanDate(cell)
	return ok
}

// plainNumber gives a cell of a numeric column as a plain decimal, and the unit that it is in.
// It gives a cell that is no number as it is, for whoever needs its value to refuse.
func (t *Table) plainNumber(c *column, cell []byte) ([]byte, *unit, error) {
	if cell = bytes.TrimSpace(cell); isNull(cell) {
		return nil, nil, nil
	}
	if c.unit != nil && c.unit.name == inParts && isNumeral(cell) && c.angle == nil {
		return nil, nil, errors.New("write degrees, minutes and seconds apart, as in 50 36 59.76")
	}
	if _, ok := pipe.ParseNumber(cell); ok && !t.numbers.pointMayGroup() {
		return cell, c.unit, nil
	}
	if bytes.IndexByte(cell, fullWidthLead) >= 0 {
		cell = bytes.Map(narrow, cell)
	}
	n, ok := scanNumeral(cell)
	if ok && string(n.rest) == "-" && !n.negative { // as some databases export it
		n.negative, n.rest = true, nil
	}
	own := c.unit
	if ok && len(n.rest) > 0 {
		key := nameKey(string(n.rest))
		own = c.quantity().unit(string(bytes.TrimSpace(n.rest)))
		if key == "deg" && c.unit.isSide() {
			own = c.unit
		}
		// In 20°15 and 20E-, what follows the number is no unit.
		ok = own != nil && !bytes.ContainsAny(n.rest, "-+'′") &&
			(!n.negative || len(key) > 1 || c.quantity() < latitude || c.quantity() > longitude)
	}
	if !ok {
		sided := false
		if c.quantity().isAngle() {
			cell, sided = sexagesimal(cell, c.quantity())
		}
		if !sided && c.unit.isSide() {
			return cell, c.unit, nil
		}
		return cell, nil, nil
	}
	// Beside decimal points a comma parts thousands, but not in what is never as large as that.
	if q := c.quantity(); n.ambiguous && n.decimal == ',' && t.numbers.onlyPoints() && !q.isAngle() && q != angleRate &&
		q != level && (q != speed || own.converts()) {
		n.decimal, n.ambiguous = 0, false
	}
	err := t.numbers.settle(&n)
	t.scratch = n.appendPlain(t.scratch[:0])
	return t.scratch, own, err
}

// fullWidthLead is the first byte of the full-width forms of ASCII, which East Asian keyboards type.
const fullWidthLead = 0xef

func narrow(c rune) rune {
	if c >= '！' && c <= '～' {
		return c - '！' + '!'
	}
	return c
}

// looseNumber is plainNumber for a column of which nothing is known, where only the marks are changed.
func (t *Table) looseNumber(cell []byte) ([]byte, error) {
	n, ok := scanNumeral(cell)
	if !ok || len(n.rest) > 0 || n.decimal != ',' && (n.decimal != '.' || !n.ambiguous) ||
		t.numbers.forced == 0 && t.numbers.point.decimal {
		return cell, nil
	}
	err := t.numbers.settle(&n)
	t.scratch = n.appendPlain(t.scratch[:0])
	return t.scratch, err
}
