package normal

import "strings"

// kind is a set of the kinds of table whose columns have standard names.
type kind uint8

const (
	detections kind = 1 << iota
	orbits
	stations
	elements
	// These add to the columns of stations, where a command expects those.
	earthFixed
	sensors
	unrelated kind = 0
)

// field is a standard column.
type field struct {
	name     string
	kinds    kind
	quantity quantity
	// keys are the field's names in the form of nameKey, the likeliest first.
	keys []string
}

func newField(name string, kinds kind, quantity quantity, aliases string) field {
	f := field{name: name, kinds: kinds, quantity: quantity}
	f.keys = strings.Fields(nameKey(f.bareName()) + " " + aliases)
	return f
}

// bareName leaves out the unit that a name such as height_m ends in.
func (f *field) bareName() string {
	if f.quantity <= plain {
		return f.name
	}
	return strings.TrimSuffix(f.name, "_"+units[f.quantity][0].keys[0])
}

var stateComponents = [...]string{"x", "y", "z", "vx", "vy", "vz"}

// fields lists no alias that could as well mean another column, such as id or doppler.
var fields = append([]field{
	newField("time", detections|orbits|elements, date,
		"utc timestamp datetime utctime obstime obtime timetag isotime unixtime unix posixtime jd juliandate t date"),
	newField("mjd", detections|orbits|elements, dayNumber, "modifiedjuliandate"),
	newField("ts", detections|orbits|elements, plain, ""),
	newField("epoch", detections|orbits|elements, date, ""),
	newField("tracklet_id", detections|orbits, label,
		"tracklet trackletno trackid track trackno tracknumber passid pass passno passnumber arcid"),
	newField("object_id", detections|orbits|elements, label,
		"noradcatid noradid norad satno catalognumber satelliteid satid targetid object"),
	newField("station", detections|orbits|stations, label,
		"stationname stationid site sitename siteid sensor sensorname sensorid radar"),
	newField("station", stations, label, "name id code"),
	newField("detection_id", detections, label, "detid detection"),

	newField("range", detections, length, "slantrange rng distance dist rho r"),
	newField("azimuth", detections, angle, "az azi azim"),
	newField("elevation", detections, angle, "el ele elev"),
	newField("range_rate", detections, speed, "rr rdot rangedot rngrate rhodot radialvelocity"),
	newField("azimuth_rate", detections, angleRate, "azrate azdot"),
	newField("elevation_rate", detections, angleRate, "elrate elevrate eldot"),
	newField("rcs", detections, area, "radarcrosssection"),
	newField("snr", detections, level, "signaltonoise signaltonoiseratio"),
	newField("integrations", detections, plain, ""),
	newField("prob", detections, fraction, "probability"),
	newField("score", detections, plain, ""),

	newField("latitude", stations, latitude, "lat geodeticlatitude latdeg"),
	newField("longitude", stations, longitude, "lon long lng geodeticlongitude londeg"),
	newField("height_m", stations, height,
		"hae ellipsoidheight ellipsoidalheight geodeticheight altitude alt hgt h elevation elev"),
	newField("refraction", stations, label, ""),
	newField("bias_time", stations, interval, "timebias clockbias biasclock"),
	newField("sigma_bias_time", stations, interval, "timebiassigma biastimesigma clockbiassigma"),

	newField("x", orbits, length, "rx posx positionx"),
	newField("y", orbits, length, "ry posy positiony"),
	newField("z", orbits, length, "rz posz positionz"),
	newField("vx", orbits, speed, "xdot velx velocityx"),
	newField("vy", orbits, speed, "ydot vely velocityy"),
	newField("vz", orbits, speed, "zdot velz velocityz"),
	newField("frame", orbits, label,
		"refframe referenceframe coordinatesystem coordinateframe coordsys coordsystem coordframe referencesystem "+
			"framename refframename referenceframename"),
	newField("status", orbits, label, ""),
	newField("reason", orbits, label, ""),
	newField("method", orbits, label, ""),
	newField("altitude", orbits, length, ""),
	newField("speed", orbits, speed, ""),
	newField("semi_major_axis", orbits, length, "sma"),
	newField("eccentricity", orbits|elements, plain, "ecc"),
	newField("inclination", orbits|elements, angle, "inc incl"),
	newField("raan", orbits|elements, angle, ""),
	newField("arg_perigee", orbits|elements, angle, "argp"),
	newField("true_anomaly", orbits, angle, ""),
	newField("detections", orbits, plain, ""),
	newField("used", orbits, plain, ""),
	newField("rms", orbits, plain, ""),
	newField("drag", orbits, ballistic, ""),
	newField("drag_anomaly", orbits, ballistic, ""),
	newField("radiation", orbits, ballistic, ""),

	newField("x", earthFixed, length, "posx positionx"),
	newField("y", earthFixed, length, "posy positiony"),
	newField("z", earthFixed, length, "posz positionz"),

	newField("mode", sensors, label, ""),
	newField("power_kw", sensors, power, "peakpower transmitpower txpower"),
	newField("gain_db", sensors, level, "antennagain"),
	newField("wavelength_m", sensors, height, "lambda"),
	newField("pulse_ms", sensors, pulseLength, "pulselength pulsewidth pulseduration"),
	newField("noise_temperature_k", sensors, temperature, "noisetemp systemtemperature systemnoisetemperature tsys"),
	newField("losses_db", sensors, level, "loss systemlosses systemloss"),
	newField("pulses", sensors, plain, ""),
	newField("false_alarm", sensors, fraction, "pfa falsealarmprobability"),
	newField("bandwidth_mhz", sensors, frequency, "bw"),
	newField("beamwidth", sensors, angle, "hpbw"),
	newField("min_elevation", sensors, angle, "minel minelev minimumelevation elevationmask mask"),
	newField("max_range", sensors, length, "maximumrange"),
	newField("interval_s", sensors, interval, ""),
	newField("track_s", sensors, interval, "tracklength"),
	newField("slew_s", sensors, interval, "slewtime"),
	newField("min_detections", sensors, plain, ""),
	newField("false_per_hour", sensors, plain, ""),
	newField("boresight_azimuth", sensors, angle, "boresightaz"),
	newField("boresight_elevation", sensors, angle, "boresightel"),
	newField("max_scan", sensors, angle, ""),
	newField("fence_width", sensors, angle, ""),
	newField("scan_loss", sensors, plain, ""),

	newField("mean_motion", elements, meanMotion, ""),
	newField("mean_anomaly", elements, angle, ""),
	newField("bstar", elements, plain, ""),
}, derivedFields()...)

// derivedFields gives the stations' sigmas and biases, and the orbits' covariance.
func derivedFields() (derived []field) {
	for _, m := range [...]struct {
		name, short string
		quantity    quantity
	}{
		{"range", "r", length}, {"azimuth", "az", angle}, {"elevation", "el", angle},
		{"range_rate", "rr", speed}, {"azimuth_rate", "azrate", angleRate}, {"elevation_rate", "elrate", angleRate},
	} {
		for _, word := range [...]string{"sigma", "bias"} {
			aliases := strings.Join([]string{nameKey(m.name) + word, word + m.short, m.short + word}, " ")
			derived = append(derived, newField(word+"_"+m.name, stations, m.quantity, aliases))
		}
		aliases := "bias" + nameKey(m.name) + "sigma " + nameKey(m.name) + "biassigma sigmabias" + m.short
		derived = append(derived, newField("sigma_bias_"+m.name, stations, m.quantity, aliases))
	}
	for i, row := range stateComponents {
		for _, column := range stateComponents[:i+1] {
			derived = append(derived, newField("cov_"+row+"_"+column, orbits, covariance, ""))
		}
	}
	return derived
}

// meaning is a field that a key can stand for.
type meaning struct {
	field *field
	rank  int // 0 for the field's own name
}

var meanings = func() map[string][]meaning {
	all := make(map[string][]meaning, 4*len(fields))
	for i := range fields {
		for rank, key := range fields[i].keys {
			if i > 0 && fields[i-1].name == fields[i].name {
				rank += len(fields[i-1].keys) // further aliases, for some kinds only
			}
			all[key] = append(all[key], meaning{&fields[i], rank})
		}
	}
	return all
}()

// fieldNamed gives the field with exactly this name, or nil.
func fieldNamed(name string) *field {
	for i := range fields {
		if fields[i].name == name {
			return &fields[i]
		}
	}
	return nil
}

// group gives the name by which --unit sets several columns at once.
func (f *field) group() string {
	switch {
	case f.quantity == covariance:
		return "covariance"
	case f.kinds == orbits && len(f.name) == 1:
		return "position"
	case f.kinds == orbits && len(f.name) == 2:
		return "velocity"
	default:
		return f.name
	}
}
