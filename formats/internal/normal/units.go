package normal

import (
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
)

var angleUnits = []unit{
	decimal("deg", "degs degree degrees", 0), converted("rad", "rads radian radians", times(radian)),
	converted("mrad", "", times(radian/1e3)), converted("urad", "", times(radian/1e6)), decimal("mdeg", "", -3),
	converted("arcmin", "", times(1.0/60)), converted("arcsec", "", times(1.0/3600)),
}

// units has the standard unit of each quantity first.
var units = [...][]unit{
	dayNumber: {decimal("UTC", "d day days mjd", 0)},
	length: {
		decimal("km", kilometres, 0), decimal("m", metres, -3), decimal("cm", "", -5), decimal("mm", "", -6),
		converted("ft", "feet", times(0.0003048)), converted("nmi", "", times(1.852)),
	},
	height: {decimal("m", metres, 0), decimal("km", kilometres, 3), converted("ft", "feet", times(0.3048))},
	angle:  angleUnits,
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
	level:      {decimal("dB", "", 0), converted("linear", "lin", toDecibels)},
	fraction:   {decimal("0-1", "", 0), decimal("%", "percent", -2)},
	covariance: {decimal("km", "km2 km2s km2s2", 0), decimal("m", "m2 m2s m2s2", -6)},
	ballistic:  {decimal("m2/kg", "", 0)},
	meanMotion: {decimal("rev/day", "revsday revd", 0)},
	interval: {
		decimal("s", "sec secs second seconds", 0), decimal("ms", "msec", -3), decimal("us", "usec", -6),
		decimal("ns", "nsec", -9),
	},
}

// unit finds one of the quantity's units by its key.
func (q quantity) unit(key string) *unit {
	for i := range units[q] {
		if slices.Contains(units[q][i].keys, key) {
			return &units[q][i]
		}
	}
	return nil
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
