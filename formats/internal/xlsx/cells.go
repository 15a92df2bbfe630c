package xlsx

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"orbpipe/pipe"
)

// A date is a number of days, which only its style tells from other numbers. The library gives a cell either as it is
// stored or as it is shown, rounded, and never its style. So each style of dates is made to show one of these words, and
// every row is read both ways.
const (
	shownAsDay   = "\ue000day"
	shownAsClock = "\ue000clock"
	shownAsBoth  = "\ue000both"
)

// literals are the parts of a number format that hold no code: quoted and escaped text, colours, locales and conditions.
var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*[^\]hms][^\]]*\]|general|e[+-]`)

// dateWord gives the word for a format, or nothing if it is not that of a date. The numbers of the built-in formats are
// from ECMA-376, part 1, 18.8.30.
func dateWord(id int, code string) string {
	code = literals.ReplaceAllString(strings.ToLower(code), "")
	clock := strings.ContainsAny(code, "hs")
	day := strings.ContainsAny(code, "yd") || !clock && strings.Contains(code, "m")
	if code == "" {
		clock = id >= 18 && id <= 22 || id >= 32 && id <= 35 || id >= 45 && id <= 47
		day = id >= 14 && id <= 17 || id == 22 || id >= 27 && id <= 31 || id == 36 || id >= 50 && id <= 58
	}
	switch {
	case day && clock:
		return shownAsBoth
	case day:
		return shownAsDay
	case clock:
		return shownAsClock
	default:
		return ""
	}
}

// markDates makes dates show their words and other numbers show plainly, but for those with leading zeros, such as 00010.
func markDates(file *excelize.File) error {
	if file.Styles == nil || file.Styles.CellXfs == nil {
		return nil
	}
	codes, count := map[int]string{}, len(file.Styles.CellXfs.Xf)
	if file.Styles.NumFmts != nil {
		for _, format := range file.Styles.NumFmts.NumFmt {
			codes[format.NumFmtID] = format.FormatCode
		}
	}
	ids := map[string]*int{}
	for _, word := range [...]string{shownAsDay, shownAsClock, shownAsBoth} {
		style, err := file.NewStyle(&excelize.Style{CustomNumFmt: new(`"` + word + `"`)})
		if err != nil {
			return err
		}
		ids[word] = file.Styles.CellXfs.Xf[style].NumFmtID
	}
	for i := range count {
		if style := &file.Styles.CellXfs.Xf[i]; style.NumFmtID != nil {
			if code := codes[*style.NumFmtID]; len(code) < 2 || strings.Trim(code, "0") != "" {
				style.NumFmtID = ids[dateWord(*style.NumFmtID, code)]
			}
		}
	}
	return nil
}

// cellText gives a cell as CSV would have it at full precision. Zero is the day from which dates count.
func cellText(stored, shown string, zero time.Time) string {
	if stored == shown {
		return stored
	}
	value, numeric := pipe.ParseNumber([]byte(stored))
	switch {
	case !numeric:
		return stored
	case shown == "TRUE" || shown == "FALSE":
		return strings.ToLower(shown)
	case (shown == shownAsDay || shown == shownAsClock || shown == shownAsBoth) && value < lastDay:
		return dateText(value, shown, zero)
	case !strings.Contains(stored, ".") && strings.TrimLeft(shown, "0") == strings.TrimLeft(stored, "0"):
		return shown
	case strings.ContainsAny(stored, ".eE"): // Excel stores 0.1 as 0.10000000000000001
		return string(pipe.AppendNumber(nil, value))
	default:
		return stored
	}
}

const lastDay = 2_958_466 // the end of the year 9999

// dateText writes no zone, since a workbook has none.
func dateText(days float64, shown string, zero time.Time) string {
	// A number holds a date to about 1 µs, or to 9 µs where a program saves 15 digits.
	const noise = 5 * time.Microsecond
	whole := math.Floor(days)
	clock := time.Duration((days - whole) * float64(24*time.Hour))
	decimals := ".000000"
	if milli := clock.Round(time.Millisecond); (clock - milli).Abs() <= noise {
		clock, decimals = milli, ".000"
	}
	clock = clock.Round(time.Microsecond)
	const mostDaysInClock = 1000 // as in [h]:mm, which people also use for degrees
	switch date := zero.AddDate(0, 0, int(whole)).Add(clock); {
	case days < 1 || shown == shownAsClock && days < mostDaysInClock:
		hours := int(whole)*24 + int(clock.Hours())
		return fmt.Sprintf("%02d", hours) + date.Format(":04:05"+decimals)
	case shown == shownAsDay && clock == 0:
		return date.Format(time.DateOnly)
	default:
		return date.Format("2006-01-02T15:04:05" + decimals)
	}
}
