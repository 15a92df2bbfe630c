package determine

import (
	"fmt"
	"maps"
	"slices"

	"orbpipe/ops/internal/astro/calibrate"
	"orbpipe/ops/internal/command/parallel"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/pipe"
)

// calibrateOperator keeps the tracklets that its assembler hands over, and calibrates once they have ended.
type calibrateOperator struct {
	*tracklet.Assembler
	sites  *stations.Table
	earth  *earthflags.Earth
	forces forceflags.Forces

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
	byObject := map[string][]calibrate.Tracklet{}
	for _, t := range o.tracklets {
		own := calibrate.Tracklet{Station: slices.Index(o.sites.All, t.Station), Detections: t.Detections}
		byObject[t.ObjectID] = append(byObject[t.ObjectID], own)
	}
	c := calibrate.Calibration{Forces: o.forces.Model, Stations: o.sites.All, Each: parallel.On(out)}
	for _, id := range slices.Sorted(maps.Keys(byObject)) {
		c.Objects = append(c.Objects, byObject[id])
	}
	results, err := c.Run()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(results, func(r calibrate.Result) bool { return r.Used > 0 }) {
		return fmt.Errorf("none of the %d tracklets shows a bias: that takes three of one object that fit one orbit, "+
			"or one that fits a --reference", len(o.tracklets))
	}
	o.tracklets = nil
	writeCalibrated(o.sites, results, out)
	return nil
}
