package normal

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
)

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// The vocabulary of notes, in lower case. A key of several words has no spaces.
var (
	// keys are followed by their value, whatever that is.
	keys = map[string]string{
		"timesystem": aboutTime, "timesys": aboutTime, "timescale": aboutTime, "timezone": aboutTime, "tz": aboutTime,
		"utcoffset": aboutTime, "frame": aboutFrame, "refframe": aboutFrame, "coordinatesystem": aboutFrame,
		"coordsys": aboutFrame, "referencesystem": aboutFrame, "crs": aboutFrame, "datum": aboutFrame,
		"ellipsoid": aboutFrame, "covframe": aboutCovarianceFrame, "covrefframe": aboutCovarianceFrame,
		"covarianceframe": aboutCovarianceFrame, "centername": aboutCentre, "centralbody": aboutCentre,
		"origin": aboutCentre, "centerbody": aboutCentre, "center": aboutCentre, "centre": aboutCentre,
	}
	timeWords = setOf("time timestamp timetag epoch date datetime mjd jd")
	// classes are the words for several columns. Each has the quantities that it covers.
	classes = map[string][]quantity{
		"distance": {length}, "length": {length}, "angle": {angle, latitude, longitude}, "angular": {angle},
		"speed": {speed}, "velocity": {speed}, "rate": {speed, angleRate}, "position": {length, latitude, longitude},
		"coordinate": {length, latitude, longitude}, "state": {length, speed}, "vector": {length, speed},
		"covariance": {covariance},
	}
	fillers = setOf("is in are and & - ) all the of given expressed measured as name type ref reference standard base " +
		"system scale value values column columns data tags stamps")
	// qualifiers, before a subject, make it something other than the table's column.
	qualifiers = setOf("station site sensor observer min minimum maximum std rms mean creation export exposure file")
	// foreignUnits are known to be units, but cannot be converted.
	foreignUnits = setOf("au er radii mil mils gon grad grads gradians knots kt kts nm um ru revs kft")
	// plainUnits are meant as units wherever they stand.
	plainUnits = setOf(metres + " radians feet miles m/s si")
)

// beginnings has every start of a phrase that notes are searched for, which rules out most words at once.
var beginnings = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for _, phrases := range [...]iter.Seq[string]{
		maps.Keys(keys), maps.Keys(timeWords), maps.Keys(classes), maps.Keys(meanings), maps.Keys(frameNames),
	} {
		for phrase := range phrases {
			for end := range len(phrase) + 1 {
				all[(phrase + "s")[:end+1]] = true
			}
		}
	}
	return all
})

// conventions finds the phrases for ways to count angles, heights and times that differ from ours.
func conventions(words []string) (said []statement) {
	text := " " + strings.ReplaceAll(strings.Join(words, " "), "-", " ") + " "
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	refuse := func(subject, reason string) { said = append(said, statement{subject: subject, refusal: reason}) }
	if has(" sea level ", " msl ", " amsl ", " orthometric ") && !has(" ellipsoid") {
		refuse("height", "heights are above sea level, which is up to 106 m from the WGS-84 ellipsoid that they must be above")
	}
	if has(" geocentric lat", " latitude is geocentric", " latitudes are geocentric") {
		refuse("latitude", "latitudes are geocentric, but they must be geodetic")
	}
	if has(" az ", " azimuth") && has(" from south", " from the south", " from east", " from the east",
		" counterclockwise", " counter clockwise", " anticlockwise", " magnetic north") {
		refuse("azimuth", "azimuths do not run from true north through east, as they must")
	}
	for _, phrase := range [...]string{
		"gps time", "atomic time", "terrestrial time", "dynamical time", "standard time", "summer time", "daylight time",
		"daylight saving", "european time", "eastern time", "pacific time", "ahead of utc", "behind utc", "offset from utc",
	} {
		if has(phrase) && !has("from "+phrase) {
			said = append(said, statement{subject: aboutTime, value: phrase, weight: hinted})
		}
	}
	if has(" wgs84 state", " wgs84 position", " wgs84 coord", " fixed position", " fixed frame") {
		said = append(said, statement{subject: aboutFrame, value: "ITRF", weight: hinted})
	}
	if has(" west positive", " positive west", " positive to the west", " west is positive") {
		said = append(said, statement{subject: "longitude", value: "degW", weight: specific})
	}
	return said
}
