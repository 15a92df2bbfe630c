package stations

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// radarRow is the columns of every sensor. Angles are in degrees, and the range is in km.
type radarRow struct {
	Power         input.Number  `csv:"power_kw" range:"1e-6 1e6"`
	Gain          input.Number  `csv:"gain_db" range:"10 90"`
	Wavelength    input.Number  `csv:"wavelength_m" range:"1e-3 30"`
	PulseLength   input.Number  `csv:"pulse_ms" range:"1e-6 1e4"`
	Temperature   input.Number  `csv:"noise_temperature_k,default=290" range:"1 1e6"`
	Losses        input.Number  `csv:"losses_db,default=0" range:"0 100"`
	Pulses        input.Count   `csv:"pulses,default=1" range:"1 1e6"`
	FalseAlarm    input.Number  `csv:"false_alarm,default=1e-6" range:"1e-30 0.1"`
	Bandwidth     input.Number  `csv:"bandwidth_mhz,default=1" range:"1e-6 1e5"`
	Beamwidth     *input.Number `csv:"beamwidth,omitempty" range:"1e-3 60"`
	MinElevation  input.Number  `csv:"min_elevation,default=5" range:"-5 89"`
	MaxRange      *input.Number `csv:"max_range,omitempty" range:"1 Inf"`
	Interval      input.Number  `csv:"interval_s,default=1" range:"1e-3 300"`
	TrackLength   input.Number  `csv:"track_s,default=120" range:"1e-3 3000"`
	Slew          input.Number  `csv:"slew_s,default=10" range:"0 3600"`
	MinDetections input.Count   `csv:"min_detections,default=1" range:"1 1e6"`
	FalseRate     input.Number  `csv:"false_per_hour,default=0" range:"0 1e5"`
}

// boresightRow is the columns that are read only for a sensor that stares or scans, in degrees.
type boresightRow struct {
	Azimuth   input.Number `csv:"boresight_azimuth" range:"-360 360"`
	Elevation input.Number `csv:"boresight_elevation" range:"0 90"`
}

// scanRow is the columns that are read only for a sensor that scans. Angles are in degrees.
type scanRow struct {
	MaxScan    input.Number `csv:"max_scan,default=60" range:"0.01 89"`
	FenceWidth input.Number `csv:"fence_width,default=0" range:"0.001 180"`
	ScanLoss   input.Number `csv:"scan_loss,default=1.5" range:"0 10"`
}

// ReadSensors reads a stations file that also describes each station's radar. The sensors are in the order of Table.All.
func ReadSensors(path string) (*Table, []*radar.Sensor, error) {
	table, err := read(path, formats.Sensors)
	if err != nil {
		return nil, nil, err
	}
	sensors, err := table.sensors()
	return table, sensors, err
}

func (t *Table) sensors() (sensors []*radar.Sensor, err error) {
	if err := checkSensorColumns(t.records); err != nil {
		return nil, &pipe.DataError{Place: pipe.Place{File: t.file}, Cause: err}
	}
	sensors = make([]*radar.Sensor, len(t.records))
	for i, record := range t.records {
		if sensors[i], err = newSensor(t.All[i], record); err != nil {
			return nil, err
		}
	}
	return sensors, nil
}

// limitsRow is what a plain stations file may say of what each station sees.
type limitsRow struct {
	MinElevation *input.Number `csv:"min_elevation,omitempty" range:"-5 89"`
	MaxRange     *input.Number `csv:"max_range,omitempty" range:"1 Inf"`
}

// ReadLimits is ReadSensors for a caller that needs only where each station can look. It also takes a plain stations
// file, whose stations point anywhere, down to −90°, unless it limits them. WholeSky reads no limits.
func ReadLimits(path string, wholeSky bool) (*Table, []*radar.Sensor, error) {
	expected := formats.Sensors
	if wholeSky {
		expected = formats.Stations
	}
	table, err := read(path, expected)
	if err != nil {
		return nil, nil, err
	}
	has := func(column string) bool { return slices.Contains(table.records[0].Columns(), column) }
	rows := make([]limitsRow, len(table.All))
	switch {
	case wholeSky:
	case has("mode") && (has("power_kw") || has("boresight_azimuth")):
		sensors, err := table.sensors()
		return table, sensors, err
	default:
		rows, err = input.Decode[limitsRow](table.records...)
	}
	sensors := make([]*radar.Sensor, len(rows))
	for i, row := range rows {
		sensors[i] = &radar.Sensor{
			Station: table.All[i], Mode: radar.Track,
			MinElevation: radians(*cmp.Or(row.MinElevation, new(input.Number(-90)))),
			MaxRange:     float64(*cmp.Or(row.MaxRange, new(input.Number(math.Inf(1))))),
		}
	}
	return table, sensors, err
}

// checkSensorColumns lets a file have columns of its own. It refuses one of numbers whose name is like that of a column
// which the file lacks, since a default would hide the misspelling.
func checkSensorColumns(records []input.Record) error {
	known := slices.Concat(input.Columns[radarRow](), input.Columns[boresightRow](), input.Columns[scanRow]())
	names := records[0].Columns()
	lacking := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return slices.Contains(names, name) })
	known = slices.Concat(known, siteColumns())
	for _, name := range names {
		numeric := slices.ContainsFunc(records, func(r input.Record) bool {
			return strings.IndexFunc(strings.TrimLeft(r.Cell(name), "+-."), unicode.IsDigit) == 0
		})
		like := func(other string) bool { return resembles(strings.ToLower(name), other) }
		if numeric && !slices.Contains(known, name) && slices.ContainsFunc(lacking, like) {
			return unknownColumn(name, slices.DeleteFunc(lacking, func(other string) bool { return !like(other) }))
		}
	}
	return nil
}

// resembles tells two names in lower case that have a word in common, but for one slip or the end of a long one.
func resembles(a, b string) bool {
	const shortest = 4
	notLetter := func(c rune) bool { return !unicode.IsLetter(c) }
	slips := func(word string) []string { // the word, and each way to leave a letter out
		all := []string{word}
		for i := range len(word) {
			all = append(all, word[:i]+word[i+1:])
		}
		return all
	}
	for x := range strings.FieldsFuncSeq(a, notLetter) {
		for y := range strings.FieldsFuncSeq(b, notLetter) {
			if min(len(x), len(y)) >= shortest && (x[:shortest] == y[:shortest] || len(x) <= len(y)+1 &&
				slices.ContainsFunc(slips(x), func(slip string) bool { return slices.Contains(slips(y), slip) })) {
				return true
			}
		}
	}
	return false
}

func newSensor(station *measure.Station, record input.Record) (*radar.Sensor, error) {
	mode := radar.Mode(strings.ToLower(record.Cell("mode")))
	if mode != radar.Track && mode != radar.Stare && mode != radar.Scan {
		return nil, record.Errorf("mode", "a sensor's mode is track, stare or scan, not %q", record.Cell("mode"))
	}
	rows, err := input.Decode[radarRow](record)
	if err != nil {
		return nil, err
	}
	s := rows[0].sensor()
	s.Station, s.Mode = station, mode
	switch most := int(s.TrackLength/s.Interval) + 1; {
	case s.TrackLength < s.Interval && record.Cell("track_s") != "":
		return nil, record.Errorf("track_s", "%s is shorter than interval_s", record.Cell("track_s"))
	case s.MinDetections > most:
		return nil, record.Errorf("min_detections",
			"no tracklet would be reported: track_s and interval_s allow %d detections", most)
	case mode == radar.Track:
		return s, nil
	}
	return s, setField(s, record)
}

func (row radarRow) sensor() *radar.Sensor {
	s := &radar.Sensor{
		Power: float64(row.Power) * 1e3, Gain: fromDecibels(row.Gain), Losses: fromDecibels(row.Losses),
		Wavelength: float64(row.Wavelength), PulseLength: float64(row.PulseLength) / 1e3, Pulses: int(row.Pulses),
		Temperature: float64(row.Temperature), Bandwidth: float64(row.Bandwidth) * 1e6,
		FalseAlarm: float64(row.FalseAlarm), FalseRate: float64(row.FalseRate), MinDetections: int(row.MinDetections),
		MinElevation: radians(row.MinElevation), MaxRange: math.Inf(1),
		Interval: duration(row.Interval), TrackLength: duration(row.TrackLength), Slew: duration(row.Slew),
	}
	const gainByWidthSquared = 26000 // deg²: the usual estimate for a pencil beam
	s.Beamwidth = math.Sqrt(gainByWidthSquared/s.Gain) * measure.Degree
	if row.Beamwidth != nil {
		s.Beamwidth = radians(*row.Beamwidth)
	}
	if row.MaxRange != nil {
		s.MaxRange = float64(*row.MaxRange)
	}
	return s
}

// setField reads the field of view of a sensor that stares or scans.
func setField(s *radar.Sensor, record input.Record) error {
	boresight, err := input.Decode[boresightRow](record)
	if err != nil {
		return err
	}
	s.Azimuth, s.Elevation = radians(boresight[0].Azimuth), radians(boresight[0].Elevation)
	if s.Mode == radar.Scan {
		scan, err := input.Decode[scanRow](record)
		if err != nil {
			return err
		}
		s.MaxScan, s.FenceWidth = radians(scan[0].MaxScan), radians(scan[0].FenceWidth)
		s.ScanLoss = float64(scan[0].ScanLoss)
	}
	if s.Elevation+s.Reach() <= s.MinElevation {
		return record.Errorf("boresight_elevation", "the whole field is below min_elevation")
	}
	return nil
}

// duration rounds seconds to the microsecond.
func duration(seconds input.Number) time.Duration {
	return time.Duration(math.Round(float64(seconds)*1e6)) * time.Microsecond
}

func fromDecibels(decibels input.Number) float64 { return math.Pow(10, float64(decibels)/10) }
