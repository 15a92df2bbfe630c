package catalog

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"math/bits"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// The formats in this file are part of the schema, and share its version. Numbers are little-endian.

var errDamaged = errors.New("the catalogue is damaged")

func appendNumber(dst []byte, x float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
}

func number(data []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(data)) }

// packDetections gives for each its time, a varint with a bit for the id of each kind that it has, and those values
// in km, radians and seconds.
func (n *names) packDetections(detections []measure.Detection) (data []byte) {
	for i := range detections {
		d := &detections[i]
		var present uint64
		for id, kind := range n.kinds {
			if d.Has(kind) {
				present |= 1 << id
			}
		}
		data = binary.AppendUvarint(binary.LittleEndian.AppendUint64(data, uint64(d.Time)), present)
		for _, kind := range n.kinds {
			if d.Has(kind) {
				data = appendNumber(data, d.Values[kind])
			}
		}
	}
	return data
}

// This fails to compile once the kinds outgrow that varint.
const _ uint64 = 1<<measure.Kinds - 1

func (n *names) unpackDetections(data []byte) (detections []measure.Detection, err error) {
	for len(data) > 8 {
		d := measure.Detection{Time: pipe.Time(binary.LittleEndian.Uint64(data)), Values: measure.Absent()}
		present, width := binary.Uvarint(data[8:])
		if width <= 0 || present>>len(n.kinds) != 0 || len(data) < 8+width+8*bits.OnesCount64(present) {
			return nil, errDamaged
		}
		data = data[8+width:]
		for id, kind := range n.kinds {
			if present&(1<<id) != 0 {
				d.Values[kind], data = number(data), data[8:]
			}
		}
		detections = append(detections, d)
	}
	if len(data) > 0 || len(detections) == 0 {
		return nil, errDamaged
	}
	return detections, nil
}

// components gives the rows of a covariance that are stored: the state's, and those of the parameters at these places.
func components(places []int) []int {
	rows := []int{0, 1, 2, 3, 4, 5}
	for _, place := range places {
		rows = append(rows, len(vec.V6{})+place)
	}
	return rows
}

// packCovariance gives the lower triangle by rows, for the state and then the parameters at these places.
func packCovariance(c *estimate.Covariance, places []int) (data []byte) {
	rows := components(places)
	for i, row := range rows {
		for _, column := range rows[:i+1] {
			data = appendNumber(data, c.At(row, column))
		}
	}
	return data
}

func unpackCovariance(data []byte, places []int, noiseLevel uint8) (*estimate.Covariance, error) {
	rows := components(places)
	if len(data) != 8*len(rows)*(len(rows)+1)/2 || int(noiseLevel) >= len(tuning.ForceScale) {
		return nil, errDamaged
	}
	c := &estimate.Covariance{NoiseLevel: noiseLevel}
	for i, row := range rows {
		for _, column := range rows[:i+1] {
			c.Set(row, column, number(data))
			data = data[8:]
		}
	}
	return c, nil
}

// site is a station as it was defined when a tracklet was ingested, in km, radians and seconds.
type site struct {
	Station    string  `json:"station"`
	Latitude   float64 `json:"latitude"`
	Longitude  float64 `json:"longitude"`
	Height     float64 `json:"height"`
	Sigma      byKind  `json:"sigma"`
	Bias       byKind  `json:"bias"`
	Refraction bool    `json:"refraction"`

	BiasSigma     byKind  `json:"bias_sigma,omitempty"`
	TimeBias      float64 `json:"time_bias,omitempty"`
	TimeBiasSigma float64 `json:"time_bias_sigma,omitempty"`

	SharedTimeSigma float64 `json:"shared_time_sigma,omitempty"`
	Era             int     `json:"era,omitempty"`
	Quarantined     bool    `json:"quarantined,omitempty"`
}

// byKind holds numbers by the names of their kinds. It leaves out zeros, so that a station's definition stays the
// same when a kind that it does not measure is added.
type byKind map[string]float64

func (b byKind) set(name string, value float64) {
	if value != 0 {
		b[name] = value
	}
}

func (b byKind) values() (values measure.Values, err error) {
	for name, value := range b {
		kind, err := kindNamed(name)
		if err != nil {
			return values, err
		}
		values[kind] = value
	}
	return values, nil
}

func packStation(s *measure.Station) (string, error) {
	place := s.Place()
	stored := site{
		s.Name, place.Latitude, place.Longitude, place.Height, byKind{}, byKind{}, s.Refraction,
		byKind{}, s.TimeBias, s.TimeBiasSigma, s.SharedTimeSigma, s.Era, s.Quarantined,
	}
	for kind := range measure.Kinds {
		stored.Sigma.set(kind.String(), s.Sigma[kind])
		stored.Bias.set(kind.String(), s.Bias[kind])
		stored.BiasSigma.set(kind.String(), s.BiasSigma[kind])
	}
	text, err := json.Marshal(stored)
	return string(text), err
}

func unpackStation(text string) (s *measure.Station, err error) {
	var stored site
	if json.Unmarshal([]byte(text), &stored) != nil {
		return nil, errDamaged
	}
	place := earth.Geodetic{Latitude: stored.Latitude, Longitude: stored.Longitude, Height: stored.Height}
	s = measure.NewStation(stored.Station, place)
	s.Refraction, s.TimeBias, s.TimeBiasSigma = stored.Refraction, stored.TimeBias, stored.TimeBiasSigma
	s.SharedTimeSigma, s.Era, s.Quarantined = stored.SharedTimeSigma, stored.Era, stored.Quarantined
	if s.BiasSigma, err = stored.BiasSigma.values(); err != nil {
		return nil, err
	}
	if s.Sigma, err = stored.Sigma.values(); err != nil {
		return nil, err
	}
	s.Bias, err = stored.Bias.values()
	return s, err
}
