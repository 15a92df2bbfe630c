package estimate

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// signature is enough of a tracklet to know its detections again, in any copy or part of it.
type signature struct {
	station     string
	first, last pipe.Time
	hashes      string // one for each detection
}

const hashSize = 4

func (t *Tracklet) signature() signature {
	var c codec
	hashes := make([]byte, 0, hashSize*len(t.Detections))
	for i := range t.Detections {
		d := &t.Detections[i]
		c.data = c.data[:0]
		integer(&c, &d.Time)
		for kind := range t.Station.Kinds() {
			if d.Has(kind) {
				c.float(&d.Values[kind])
			}
		}
		hashes = binary.LittleEndian.AppendUint32(hashes, crc32.ChecksumIEEE(c.data))
	}
	return signature{t.Station.Name, t.Detections[0].Time, t.Detections[len(t.Detections)-1].Time, string(hashes)}
}

// shares tells whether two tracklets have a detection in common.
func (s *signature) shares(other *signature) bool {
	if s.station != other.station || s.last < other.first || other.last < s.first {
		return false
	}
	known := map[string]bool{}
	for i := 0; i < len(s.hashes); i += hashSize {
		known[s.hashes[i:i+hashSize]] = true
	}
	for i := 0; i < len(other.hashes); i += hashSize {
		if known[other.hashes[i:i+hashSize]] {
			return true
		}
	}
	return false
}

// withoutRepeats leaves out the spans of the recent tracklets that share a detection with this one. Within such a span
// the rest are the same too, or were cut in mid-row, since a station sees one object only once at a time.
func (k *Track) withoutRepeats(detections []measure.Detection, s *signature) []measure.Detection {
	for _, old := range k.recent {
		if old.shares(s) {
			detections = slices.DeleteFunc(slices.Clone(detections), func(d measure.Detection) bool {
				return old.first <= d.Time && d.Time <= old.last
			})
		}
	}
	return detections
}

// restsOnPartOf tells whether all that the track knows is a shorter copy of a tracklet. The whole is a better start.
func (k *Track) restsOnPartOf(s *signature) bool {
	if len(k.recent) != 1 || !k.arcs[0].diffuse {
		return false
	}
	old := &k.recent[0]
	return s.first <= old.first && old.last <= s.last && len(old.hashes) < len(s.hashes) && old.shares(s)
}
