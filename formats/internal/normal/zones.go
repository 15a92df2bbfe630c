package normal

import (
	"regexp"
	"strings"

	"orbpipe/formats/internal/ccsds"
)

// scaleNames are the atomic time scales.
var scaleNames = map[string]ccsds.TimeSystem{
	"tai": ccsds.TAI, "gps": ccsds.GPS, "gpst": ccsds.GPS, "gpstime": ccsds.GPS, "tt": ccsds.TT, "tdt": ccsds.TT,
	"tdb": ccsds.TDB, "tcg": ccsds.TCG,
}

// foreignZones are known to be zones or scales, but fix no offset from UTC: CST alone has three meanings.
var foreignZones = setOf("local ut1 tcb bdt gst glonass sidereal et cet cest eet eest wet west bst msk mez " +
	"mesz ist jst kst est edt cst cdt mst mdt pst pdt hst akst aest aedt acst awst nzst nzdt sast sgt hkt brt")

var zoneOfPlace = regexp.MustCompile(`^(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)/`)

// isZone tells the name of a zone or a time scale, even of one that cannot be converted.
func isZone(word string) bool {
	lower := strings.ToLower(word)
	if foreignZones[lower] {
		return word == strings.ToUpper(word) || lower != "et" && lower != "wet" && lower != "west"
	}
	s := scanner{rest: word}
	s.zone(new(calendar))
	return word != "" && s.done() || scaleNames[lower] != 0 || strings.Contains(word, "/") && zoneOfPlace.MatchString(word)
}

func sameZone(a, b string) bool {
	var x, y dateReader
	return strings.EqualFold(a, b) || x.setUnit(a) && y.setUnit(b) && x.zone == y.zone && x.scale == y.scale
}

var offsetAtEnd = regexp.MustCompile(`(?i)(?:utc|gmt) ?[+−-]\d[\d:]*$`)

// cutZone takes the zone or scale from a name such as gps_time, "Hour (local)" or "Time UTC+1". It also gives the words
// that are left, and what else stood in brackets.
func cutZone(name string) (rest []string, zone, bracketed string) {
	if open := strings.IndexAny(name, "([{"); open > 0 {
		name, bracketed = name[:open], strings.Trim(name[open:], "([{ }])")
	}
	if first, _, _ := strings.Cut(bracketed, " "); isZone(bracketed) {
		return words(name), bracketed, ""
	} else if isZone(first) && strings.EqualFold(bracketed, first+" time") {
		return words(name), first, ""
	}
	if zone = offsetAtEnd.FindString(name); zone != "" {
		return words(strings.TrimSuffix(name, zone)), zone, bracketed
	}
	switch rest = words(name); {
	case len(rest) > 0 && len(rest[0]) > 1 && isZone(rest[0]):
		return rest[1:], rest[0], bracketed
	case len(rest) > 1 && isZone(rest[len(rest)-1]):
		return rest[:len(rest)-1], rest[len(rest)-1], bracketed
	default:
		return rest, "", bracketed
	}
}

// IsZoneColumn tells the name of a column that may give the zone of the others' times.
func IsZoneColumn(name string) bool { return keys[nameKey(name)] == aboutTime }
