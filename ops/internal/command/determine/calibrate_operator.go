package determine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"orbpipe/ops/internal/astro/calibrate"
	"orbpipe/ops/internal/command/parallel"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/pipe"
)

// calibrateOperator keeps the tracklets that its assembler hands over, and calibrates once they have ended.
type calibrateOperator struct {
	*tracklet.Assembler
	sites      *stations.Table
	earth      *earthflags.Earth
	forces     forceflags.Forces
	references *ephemerisrow.References // nil without --reference

	tracklets []*tracklet.Tracklet
}

func (o *calibrateOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	if err := bindKnown(o.Assembler, inputs[0]); err != nil {
		return nil, err
	}
	return []pipe.Schema{calibratedSchema(o.sites)}, nil
}

func (o *calibrateOperator) take(t *tracklet.Tracklet, out *pipe.Output) error {
	o.earth.Check(t.Last, out)
	if t.ObjectID == "" || t.OtherObjectID != "" {
		out.Warn("tracklets that name no object, or two, are left out")
		return nil
	}
	kept := *t
	kept.Detections = slices.Clone(t.Detections) // without the room that they had to grow
	o.tracklets = append(o.tracklets, &kept)
	return nil
}

// Advance drops time marks, since the table has no times.
func (*calibrateOperator) Advance(pipe.Mark, *pipe.Output) error { return nil }

// Regroups implements pipe.Regrouper. The earlier detections are kept already.
func (*calibrateOperator) Regroups() bool { return false }

// Checkpoint implements pipe.Stateful.
func (o *calibrateOperator) Checkpoint(c *pipe.Codec) {
	o.Assembler.Checkpoint(c)
	o.CheckpointTracklets(c, &o.tracklets)
}

func (o *calibrateOperator) Finish(out *pipe.Output) error {
	if err := o.Assembler.Finish(out); err != nil {
		return err
	}
	c := calibrate.Calibration{Forces: o.forces.Model, Stations: o.sites.All, Each: parallel.On(out)}
	var ids []string
	ids, c.Objects = o.byObject()
	if o.references != nil {
		if err := o.addReferences(ids, c.Objects, out); err != nil {
			return err
		}
	}
	results, err := c.Run()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(results, func(r calibrate.Result) bool { return r.Used > 0 }) {
		return fmt.Errorf("no bias can be found (tracklets with an object: %d): that takes three of one object that "+
			"fit one orbit, or one that fits a --reference", len(o.tracklets))
	}
	o.tracklets = nil
	writeCalibrated(o.sites, results, out)
	return nil
}

// byObject gives the objects' ids in order, and the tracklets of each.
func (o *calibrateOperator) byObject() (ids []string, objects [][]calibrate.Tracklet) {
	byID := map[string][]calibrate.Tracklet{}
	for _, t := range o.tracklets {
		own := calibrate.Tracklet{Station: slices.Index(o.sites.All, t.Station), Detections: t.Detections}
		byID[t.ObjectID] = append(byID[t.ObjectID], own)
	}
	ids = slices.Sorted(maps.Keys(byID))
	for _, id := range ids {
		objects = append(objects, byID[id])
	}
	return ids, objects
}

// addReferences gives the tracklets their references. Where each side has one object, their names do not matter.
func (o *calibrateOperator) addReferences(ids []string, objects [][]calibrate.Tracklet, out *pipe.Output) error {
	if only, ok := o.references.Only(); ok && len(ids) == 1 {
		ids = []string{only}
	}
	var covered atomic.Int64
	err := parallel.On(out)(len(ids), func(i int) {
		o.references.Use(ids[i], func(lookup ephemerisrow.Lookup) {
			for j := range objects[i] {
				t := &objects[i][j]
				middle := o.sites.All[t.Station].Reception(t.Detections[len(t.Detections)/2].Time)
				if state, covariance, ok := lookup(middle); ok {
					t.Reference = &calibrate.Reference{State: state, Covariance: covariance}
					covered.Add(1)
				}
			}
		})
	})
	switch n := int(covered.Load()); {
	case err != nil:
		return err
	case n == 0:
		return errors.New("--reference covers none of the tracklets: it has other object_ids, or other times")
	case n < len(o.tracklets):
		out.Warn(fmt.Sprintf("--reference covers %d of the %d tracklets; the others are only fitted to each other",
			n, len(o.tracklets)))
	}
	return nil
}
