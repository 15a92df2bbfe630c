package tracklet

import (
	"fmt"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/orbitio/orbitrow"
)

// Orbit words the result of solving the tracklet for its row.
func (t *Tracklet) Orbit(result *iod.Result) orbitrow.Orbit {
	o := orbitrow.Orbit{
		ObjectID: t.ObjectID, TrackletID: t.ID, Station: t.Station.Name,
		Status: orbitrow.Poor, Reason: result.Reason + Advice(result.UnitFault),
		State: result.State, Covariance: &estimate.Covariance{State: result.TotalCovariance()},
	}
	if t.OtherObjectID != "" && o.Reason == "" {
		o.Reason = fmt.Sprintf("the detections name two objects: %s and %s", t.ObjectID, t.OtherObjectID)
	}
	switch {
	case result.Verdict == iod.Failed:
		o.Status, o.State.Epoch = orbitrow.Failed, t.Station.Reception(t.Detections[len(t.Detections)/2].Time)
	case t.Provisional:
		o.Status = orbitrow.Provisional
	case o.Reason == "":
		o.Status = orbitrow.OK
	}
	return o
}

// Advice gives the end of a reason: the flag that would mend a fault.
func Advice(fault iod.UnitFault) string {
	switch fault {
	case iod.RoundTripRanges:
		return "; half of each range would fit: if they are round trips use --round-trip-range"
	case iod.RangesInMetres:
		return "; the ranges can only be metres: use --unit range=m"
	case iod.AzimuthsInRadians:
		return "; the azimuths would fit as radians: if they are use --unit azimuth=rad"
	case iod.ElevationsInRadians:
		return "; the elevations would fit as radians: if they are use --unit elevation=rad"
	case iod.AnglesInRadians:
		return "; the angles would fit as radians: if they are use --unit azimuth=rad --unit elevation=rad"
	default:
		return ""
	}
}
