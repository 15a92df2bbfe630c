package normal

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"orbpipe/pipe"
)

var degreesMinutesSeconds = regexp.MustCompile(`^([NSEW]?) *([-−+]?)(\d{1,3}(?:\.\d+)?)` +
	`(?:(?: *(?:[°º˚:dD-]|deg) *| +)([0-5]?\d(?:\.\d+)?)` +
	`(?:(?: *['′’:m-] *| +)([0-5]?\d(?:\.\d+)?) *(?:["″”s]|''|′′)?| *['′’m]?)| *[°º]?)[ ,]*([NSEWnew]?)$`)

// sexagesimal reads 50°37'00"N, N 50 37 00 or -7:54:24 as degrees, and tells whether it names a side. It gives anything
// else as it is.
func sexagesimal(cell []byte, q quantity) (degrees []byte, sided bool) {
	parts := degreesMinutesSeconds.FindSubmatch(bytes.ReplaceAll(cell, []byte(","), []byte(".")))
	if parts == nil {
		return cell, false
	}
	letter := string(parts[1]) + string(parts[6])
	negative, side := len(parts[2]) > 0 && parts[2][0] != '+', q.unit(letter)
	fractional := bytes.Contains(parts[3], []byte(".")) && len(parts[4]) > 0 ||
		bytes.Contains(parts[4], []byte(".")) && len(parts[5]) > 0
	// The s of 50 37 00 s could be seconds or south.
	if letter != "" && (negative || side == nil) || fractional || letter == "" && bytes.HasSuffix(cell, []byte("s")) &&
		!bytes.Contains(cell, []byte("m")) {
		return cell, false
	}
	var sum float64
	for i, size := range [...]float64{1, 60, 3600} {
		part, _ := pipe.ParseNumber(parts[3+i]) // zero where absent
		sum += part / size
	}
	if negative || side.converts() {
		sum = -sum
	}
	return pipe.AppendNumber(nil, sum), letter != ""
}

// angleParts are the positions, or −1, of the columns that complete a column of degrees.
type angleParts struct{ minute, second, side int }

var (
	minuteWords = setOf("min mins minute minutes m mm arcmin")
	secondWords = setOf("sec secs second seconds s ss arcsec")
	sideWords   = setOf("ns ew we hem hemi hemisphere dir direction side ref sign")
)

// sideOf gives the sign of N, South and the like, or 0.
func sideOf(cell []byte, q quantity) float64 {
	u := q.unit(string(cell))
	switch {
	case string(cell) == "+":
		return 1
	case string(cell) == "-":
		return -1
	case !u.isSide():
		return 0
	case u.converts():
		return -1
	default:
		return 1
	}
}

// planAngles finds the angles that are spread over columns such as lat_deg, lat_min, lat_sec and lat_dir.
func (t *Table) planAngles(sample *pipe.Batch) error {
	for i := range t.columns {
		c := &t.columns[i]
		if !c.quantity().isAngle() {
			continue
		}
		p, last := t.anglePartsOf(i, sample)
		whole := allCells(sample, i, func(cell []byte) bool { return isWhole(wholeNumber(bytes.TrimLeft(cell, "+-−"))) })
		// Beside a plain elevation, el_min is the least one.
		if !whole || p.minute < 0 || c.quantity() == angle && p.second < 0 && c.stated == "" {
			p.minute, p.second = -1, -1
		}
		if next := last + 1; whole && t.kind == stations && c.quantity() != angle && next < t.width &&
			t.columns[next].given == nameless(next) && isNumeral(firstCell(sample, next)) {
			return fmt.Errorf("column %q has whole degrees, and the next has no name; "+
				"if that has minutes, name the columns as in lat_deg, lat_min and lat_sec", c.given)
		}
		for _, at := range [...]int{p.minute, p.second, p.side} {
			if at >= 0 {
				c.angle, t.columns[at].dropped = &p, true
			}
		}
	}
	return nil
}

func isWhole(cell []byte) bool { return leadingDigits(cell) == len(cell) }

// anglePartsOf goes by names that start with the angle's own, and by bare ones such as "min" that follow its column. It
// also gives the position of the last part.
func (t *Table) anglePartsOf(i int, sample *pipe.Batch) (p angleParts, last int) {
	p, last = angleParts{-1, -1, -1}, i
	own := t.columns[i].field
	for j := range t.width {
		other := &t.columns[j]
		if other.field != nil || other.fixed || other.dropped {
			continue
		}
		word, named := nameKey(primes.Replace(other.given)), false
		for _, key := range own.keys {
			if rest, ok := strings.CutPrefix(word, key); ok && !named && (minuteWords[rest] || secondWords[rest] || sideWords[rest]) {
				word, named = rest, true
			}
		}
		if other.given == nameless(j) || word == "" {
			word = nameKey(primes.Replace(other.stated))
		}
		sided := firstCell(sample, j) != nil && own.quantity != angle &&
			allCells(sample, j, func(cell []byte) bool { return sideOf(cell, own.quantity) != 0 })
		switch follows := j == last+1; {
		case sided && (named || sideWords[word] && word != "sign" && j > i && j <= i+4 || follows && word == "") && p.side < 0,
			named && sideWords[word] && word != "ref" && p.side < 0:
			p.side = j
		case minuteWords[word] && (named || follows) && p.minute < 0:
			p.minute = j
		case secondWords[word] && (named || follows) && p.second < 0:
			p.second = j
		default:
			continue
		}
		last = max(last, j)
	}
	return p, last
}

// appendAngle adds up the parts of an angle. A minus sign on any of them is that of the whole, as in -0, 30, 0.
func (t *Table) appendAngle(dst []byte, c *column, row pipe.Row, cell []byte) ([]byte, error) {
	number, own, err := t.plainNumber(c, cell)
	if !own.isSide() {
		number = own.appendStandard(nil, number)
	}
	degrees, ok := pipe.ParseNumber(number)
	if err != nil || !ok {
		return append(dst, number...), err
	}
	negative, sum := number[0] == '-', math.Abs(degrees)
	for i, at := range [...]int{c.angle.minute, c.angle.second} {
		if at < 0 || isNull(row.Cell(at)) {
			continue
		}
		cell := bytes.TrimRight(row.Cell(at), `'"′″ `)
		part, ok := pipe.ParseNumber(bytes.Replace(cell, []byte(","), []byte("."), 1))
		if !ok || math.Abs(part) > 60 || part != 0 && degrees != math.Trunc(degrees) {
			return dst, fmt.Errorf("%q in column %q is no part of %s degrees", cell, t.columns[at].given, number)
		}
		negative, sum = negative || part < 0, sum+math.Abs(part)/math.Pow(60, float64(i+1))
	}
	if own.isSide() && own.converts() {
		negative = !negative
	}
	if at := c.angle.side; at >= 0 && len(row.Cell(at)) > 0 {
		switch side := sideOf(row.Cell(at), c.quantity()); {
		case side == 0:
			return dst, fmt.Errorf("%q in column %q is no side of a %s", row.Cell(at), t.columns[at].given, c.name)
		case side > 0 && negative:
			return dst, errors.New("its sign is not that of column " + t.columns[at].given)
		default:
			negative = side < 0
		}
	}
	if negative {
		sum = -sum
	}
	return pipe.AppendNumber(dst, sum), nil
}

func (q quantity) isAngle() bool { return slices.Contains([]quantity{angle, latitude, longitude}, q) }
