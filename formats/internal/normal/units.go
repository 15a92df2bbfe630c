package normal

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// quantity is what a column holds.
type quantity uint8

const (
	label quantity = iota
	date
	plain // a number without a unit; those that follow have one
	dayNumber
	length
	height
	angle
	latitude
	longitude
	speed
	angleRate
	area
	level
	fraction
	covariance
	ballistic
	meanMotion
	interval
	pulseLength
	power
	temperature
	frequency
)

// unit turns values into the standard unit of their quantity: by a power of ten, which is exact, or by a function.
type unit struct {
	name    string
	keys    []string // in the form of nameKey
	power   int
	convert func(float64) float64
}

func decimal(name, others string, power int) unit {
	return unit{name: name, keys: strings.Fields(nameKey(name) + " " + others), power: power}
}

func converted(name, others string, convert func(float64) float64) unit {
	u := decimal(name, others, 0)
	u.convert = convert
	return u
}

func times(factor float64) func(float64) float64 {
	return func(value float64) float64 { return value * factor }
}

func fromDecibels(level float64) float64 { return math.Pow(10, level/10) }
func toDecibels(ratio float64) float64   { return 10 * math.Log10(ratio) }

const (
	kilometres = "kilometre kilometres kilometer kilometers"
	metres     = "metre metres meter meters"
	radian     = 180 / math.Pi
	// inParts is the unit of an angle whose cells have degrees, minutes and seconds.
	inParts = "DMS"
)

var angleUnits = []unit{
	decimal("deg", "degs degree degrees d dd decimaldegrees", 0), decimal(inParts, "", 0),
	converted("rad", "rads radian radians", times(radian)),
	converted("mrad", "", times(radian/1e3)), converted("urad", "", times(radian/1e6)), decimal("mdeg", "", -3),
	converted("arcmin", "", times(1.0/60)), converted("arcsec", "", times(1.0/3600)),
}

// units has the standard unit of each quantity first.
var units = [...][]unit{
	dayNumber: {decimal("UTC", "d day days mjd", 0)},
	length: {
		decimal("km", kilometres, 0), decimal("m", metres, -3), decimal("cm", "", -5), decimal("mm", "", -6),
		converted("ft", "feet", times(0.0003048)), converted("nmi", "", times(1.852)),
		converted("mi", "mile miles", times(1.609344)), converted("yd", "yds yards", times(0.0009144)),
		{name: "Mm", keys: []string{"megametres", "megameters"}, power: 3},
	},
	height: {
		decimal("m", metres, 0), decimal("km", kilometres, 3), decimal("cm", "", -2), decimal("mm", "", -3),
		converted("ft", "feet", times(0.3048)),
	},
	angle: angleUnits,
	latitude: append(slices.Clip(angleUnits),
		decimal("degN", "n north degnorth degreesnorth", 0), converted("degS", "s south degsouth", times(-1))),
	longitude: append(slices.Clip(angleUnits),
		decimal("degE", "e east degeast degreeseast", 0), converted("degW", "w west degwest", times(-1))),
	speed: {
		decimal("km/s", "kmps kps kmsec kmpers kmpersec kms1", 0), decimal("m/s", "mps msec mpers mpersec ms1", -3),
		decimal("cm/s", "", -5), decimal("mm/s", "", -6),
		converted("km/h", "kph", times(1.0/3600)), converted("ft/s", "", times(0.0003048)),
	},
	angleRate: {
		decimal("deg/s", "dps degps degsec degpers degs1", 0), decimal("mdeg/s", "", -3),
		converted("rad/s", "radps radsec radpers rads1", times(radian)),
		converted("mrad/s", "", times(radian/1e3)), converted("arcsec/s", "", times(1.0/3600)),
	},
	area:       {decimal("m2", "sqm", 0), decimal("cm2", "", -4), converted("dBsm", "dbm2", fromDecibels)},
	level:      {decimal("dB", "dbi", 0), converted("linear", "lin", toDecibels)},
	fraction:   {decimal("0-1", "", 0), decimal("%", "percent", -2)},
	covariance: {decimal("km", "km2 km2s km2s2", 0), decimal("m", "m2 m2s m2s2", -6)},
	ballistic:  {decimal("m2/kg", "", 0)},
	meanMotion: {decimal("rev/day", "revsday revd", 0)},
	interval: {
		decimal("s", "sec secs second seconds", 0), decimal("ms", "msec", -3), decimal("us", "usec", -6),
		decimal("ns", "nsec", -9), converted("min", "minutes", times(60)),
	},
	pulseLength: {decimal("ms", "msec", 0), decimal("s", "sec", 3), decimal("us", "usec", -3), decimal("ns", "nsec", -6)},
	power: {
		decimal("kW", "", 0), decimal("W", "watts", -3), decimal("MW", "", 3), {name: "mW", power: -6},
		converted("dBW", "", func(level float64) float64 { return fromDecibels(level - 30) }),
		converted("dBm", "", func(level float64) float64 { return fromDecibels(level - 60) }),
	},
	temperature: {decimal("K", "kelvin", 0)},
	frequency:   {decimal("MHz", "", 0), decimal("Hz", "", -6), decimal("kHz", "", -3), decimal("GHz", "", 3)},
}

// primes are the marks of minutes and seconds of arc.
var primes = strings.NewReplacer("''", " arcsec", `"`, " arcsec", "″", " arcsec", "'", " arcmin", "′", " arcmin")

// unit finds one of the quantity's units. Letter case counts only where it tells mega from milli, as in Mm and mW.
func (q quantity) unit(text string) *unit {
	all := units[q]
	if i := slices.IndexFunc(all, func(u unit) bool { return u.name == text }); i >= 0 {
		return &all[i]
	}
	key := unitKey(text)
	i := slices.IndexFunc(all, func(u unit) bool { return slices.Contains(u.keys, key) })
	if i < 0 {
		return nil
	}
	milli := len(all[i].name) > 1 && all[i].name[0] == 'm' && all[i].name[1] >= 'a' && all[i].name[1] != 'i'
	if milli && len(text) > 1 && text[0] == 'M' && text[1] >= 'a' {
		return nil
	}
	return &all[i]
}

// unitKey is empty for what states no unit, such as a dash.
func unitKey(text string) string { return nameKey(primes.Replace(text)) }

// sameUnit tells whether two units convert alike. An empty one is the standard.
func (q quantity) sameUnit(a, b string) bool {
	x, y := q.unit(cmp.Or(a, units[q][0].name)), q.unit(cmp.Or(b, units[q][0].name))
	return a == b || x != nil && y != nil && (x == y || !x.converts() && !y.converts())
}

// unitWords has the names and keys of all units, in lower case.
var unitWords = func() map[string]bool {
	words := map[string]bool{"°": true}
	for _, u := range slices.Concat(units[length:]...) {
		words[strings.ToLower(u.name)] = true
		for _, key := range u.keys {
			words[key] = true
		}
	}
	return words
}()

// isUnit tells whether a word in lower case is a unit of any quantity.
func isUnit(word string) bool {
	return unitWords[word] || strings.Contains(word, "/") && unitWords[nameKey(word)]
}

func (q quantity) unitNames() string {
	names := make([]string, len(units[q]))
	for i, u := range units[q] {
		names[i] = u.name
	}
	return strings.Join(names, ", ")
}

// converts tells whether the unit, which may be nil, is other than the standard one.
func (u *unit) converts() bool { return u != nil && (u.power != 0 || u.convert != nil) }

// appendStandard converts a number. It appends anything else as it is.
func (u *unit) appendStandard(dst, number []byte) []byte {
	if !u.converts() {
		return append(dst, number...)
	}
	value, ok := pipe.ParseNumber(number)
	switch {
	case !ok:
		return append(dst, number...)
	case u.convert != nil:
		return pipe.AppendNumber(dst, u.convert(value))
	}
	return pipe.AppendNumber(dst, codec.Shift(number, u.power)) // an overflow is written as null
}

// isSide tells degrees north, south, east or west. The unit may be nil.
func (u *unit) isSide() bool {
	return u != nil && slices.Contains([]string{"degN", "degS", "degE", "degW"}, u.name)
}
