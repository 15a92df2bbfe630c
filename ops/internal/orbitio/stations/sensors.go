package stations

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/pipe"
)

var radarColumns = [...]string{
	"mode", "power_kw", "gain_db", "wavelength_m", "pulse_ms", "noise_temperature_k", "losses_db", "pulses", "false_alarm",
	"bandwidth_mhz", "beamwidth", "boresight_azimuth", "boresight_elevation", "max_scan", "fence_width", "scan_loss",
	"min_elevation", "max_range", "interval_s", "track_s", "slew_s", "min_detections", "false_per_hour", "note",
}

// ReadSensors reads a stations file that also describes each station's radar. The sensors are in the order of Table.All.
func ReadSensors(path string) (*Table, []*radar.Sensor, error) {
	var sensors []*radar.Sensor
	table, err := read(path, checkSensorHeader, func(c *cells, station *measure.Station) { sensors = append(sensors, c.sensor(station)) })
	return table, sensors, err
}

// checkSensorHeader refuses every column that is not ours, since most have a default that would hide a misspelling.
func checkSensorHeader(schema pipe.Schema) error {
	if err := checkHeader(schema); err != nil {
		return err
	}
	known := slices.Concat(requiredColumns[:], optionalColumns(), radarColumns[:])
	for _, name := range schema.Names() {
		if !slices.Contains(known, strings.ToLower(name)) {
			return unknownColumn(name, known)
		}
	}
	return nil
}

// needed reads a number that has no default.
func (c *cells) needed(name string, least, most float64) float64 {
	if c.text(name) == "" {
		c.fail(name, errors.New("this sensor needs a value"))
	}
	return c.number(name, least, most)
}

func (c *cells) numberOr(name string, absent, least, most float64) float64 {
	if c.text(name) == "" {
		return absent
	}
	return c.number(name, least, most)
}

func (c *cells) count(name string, absent float64) int {
	value := c.numberOr(name, absent, 1, 1e6)
	if value != math.Trunc(value) {
		c.fail(name, fmt.Errorf("%s is not a whole number", c.text(name)))
	}
	return int(value)
}

func (c *cells) seconds(name string, absent, least, most float64) time.Duration {
	return time.Duration(math.Round(c.numberOr(name, absent, least, most)*1e6)) * time.Microsecond
}

func fromDecibels(decibels float64) float64 { return math.Pow(10, decibels/10) }

func (c *cells) sensor(station *measure.Station) *radar.Sensor {
	s := &radar.Sensor{Station: station, Mode: radar.Mode(strings.ToLower(c.text("mode")))}
	if !slices.Contains([]radar.Mode{radar.Track, radar.Stare, radar.Scan}, s.Mode) {
		c.fail("mode", fmt.Errorf("a sensor's mode is track, stare or scan, not %q", c.text("mode")))
	}
	s.Power = c.needed("power_kw", 1e-6, 1e6) * 1e3
	s.Gain = fromDecibels(c.needed("gain_db", 10, 90))
	s.Wavelength = c.needed("wavelength_m", 1e-3, 30)
	s.PulseLength = c.needed("pulse_ms", 1e-6, 1e4) / 1e3
	s.Temperature = c.numberOr("noise_temperature_k", 290, 1, 1e6)
	s.Losses = fromDecibels(c.numberOr("losses_db", 0, 0, 100))
	s.Pulses = c.count("pulses", 1)
	s.FalseAlarm = c.numberOr("false_alarm", 1e-6, 1e-30, 0.1)
	s.Bandwidth = c.numberOr("bandwidth_mhz", 1, 1e-6, 1e5) * 1e6
	const gainByWidth = 26000 // deg²: the usual estimate for a pencil beam
	s.Beamwidth = c.numberOr("beamwidth", math.Sqrt(gainByWidth/s.Gain), 1e-3, 60) * measure.Degree

	s.MinElevation = c.numberOr("min_elevation", 5, -5, 89) * measure.Degree
	s.MaxRange = c.numberOr("max_range", math.Inf(1), 1, math.Inf(1))
	s.Interval = c.seconds("interval_s", 1, 1e-3, 300)
	s.TrackLength = c.seconds("track_s", 120, s.Interval.Seconds(), 3000)
	s.Slew = c.seconds("slew_s", 10, 0, 3600)
	s.MinDetections = c.count("min_detections", 1)
	if most := int(s.TrackLength/max(s.Interval, 1)) + 1; s.MinDetections > most {
		c.fail("min_detections", fmt.Errorf("no tracklet would be reported: track_s and interval_s allow %d detections", most))
	}
	s.FalseRate = c.numberOr("false_per_hour", 0, 0, 1e5)

	if s.Mode != radar.Track {
		s.Azimuth = c.needed("boresight_azimuth", -360, 360) * measure.Degree
		s.Elevation = c.needed("boresight_elevation", 0, 90) * measure.Degree
	}
	if s.Mode == radar.Scan {
		s.MaxScan = c.numberOr("max_scan", 60, 0.01, 89) * measure.Degree
		s.FenceWidth = c.numberOr("fence_width", 0, 0.001, 180) * measure.Degree
		s.ScanLoss = c.numberOr("scan_loss", 1.5, 0, 10)
	}
	if s.Mode != radar.Track && s.Elevation+s.Reach() <= s.MinElevation {
		c.fail("boresight_elevation", errors.New("the whole field is below min_elevation"))
	}
	return s
}
