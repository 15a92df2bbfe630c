package catalog

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// The forms in this file are part of the schema, and share its version.

var errDamaged = errors.New("the catalogue is damaged")

func appendNumber(dst []byte, x float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
}

func number(data []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(data)) }

// packDetections gives for each its time, a byte with a bit for each kind that it has, and those values.
func packDetections(detections []measure.Detection) (data []byte) {
	for i := range detections {
		d := &detections[i]
		data = append(binary.LittleEndian.AppendUint64(data, uint64(d.Time)), 0)
		kinds := len(data) - 1
		for kind := range measure.Kinds {
			if d.Has(kind) {
				data[kinds] |= 1 << kind
				data = appendNumber(data, d.Values[kind])
			}
		}
	}
	return data
}

func unpackDetections(data []byte) (detections []measure.Detection, err error) {
	for len(data) > 8 {
		d, kinds := measure.Detection{Time: pipe.Time(binary.LittleEndian.Uint64(data)), Values: measure.Absent()}, data[8]
		data = data[9:]
		for kind := range measure.Kinds {
			if kinds&(1<<kind) == 0 {
				continue
			}
			if len(data) < 8 {
				return nil, errDamaged
			}
			d.Values[kind], data = number(data), data[8:]
		}
		detections = append(detections, d)
	}
	if len(data) > 0 || len(detections) == 0 {
		return nil, errDamaged
	}
	return detections, nil
}

// packCovariance gives the lower triangle by rows, with drag as the seventh.
func packCovariance(c *estimate.Covariance) (data []byte) {
	for i := range 7 {
		for j := range i + 1 {
			data = appendNumber(data, c.At(i, j))
		}
	}
	return data
}

func unpackCovariance(data []byte) (*estimate.Covariance, error) {
	if len(data) != 28*8 {
		return nil, errDamaged
	}
	c := new(estimate.Covariance)
	for i := range 7 {
		for j := range i + 1 {
			c.Set(i, j, number(data))
			data = data[8:]
		}
	}
	return c, nil
}

// site is a station as it was defined when a tracklet was ingested, in km and radians.
type site struct {
	Station    string         `json:"station"`
	Latitude   float64        `json:"latitude"`
	Longitude  float64        `json:"longitude"`
	Height     float64        `json:"height"`
	Sigma      measure.Values `json:"sigma"`
	Bias       measure.Values `json:"bias"`
	Refraction bool           `json:"refraction"`
}

func packStation(s *measure.Station) (string, error) {
	place := s.Place()
	text, err := json.Marshal(site{s.Name, place.Latitude, place.Longitude, place.Height, s.Sigma, s.Bias, s.Refraction})
	return string(text), err
}

func unpackStation(text string) (*measure.Station, error) {
	var from site
	if json.Unmarshal([]byte(text), &from) != nil {
		return nil, errDamaged
	}
	s := measure.NewStation(from.Station, earth.Geodetic{Latitude: from.Latitude, Longitude: from.Longitude, Height: from.Height})
	s.Sigma, s.Bias, s.Refraction = from.Sigma, from.Bias, from.Refraction
	return s, nil
}
