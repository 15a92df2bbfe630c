package report

import (
	"math"
	"slices"
	"strconv"
)

// objectList is the data from which the page's script shows a few objects at a time.
type objectList struct {
	Columns []listColumn `json:"columns"`
	Rows    []listRow    `json:"rows"`
	From    string       `json:"from"`
	To      string       `json:"to"`
}

type listColumn struct {
	Name    string `json:"name"`
	Numeric bool   `json:"numeric"`
}

type listRow struct {
	Cells []string `json:"c"`
	Alarm bool     `json:"a,omitempty"`
	// Sigmas and Errors hold pairs: thousandths of the report's span, and hundredths of the logarithm of metres.
	Sigmas []int `json:"s,omitempty"`
	Errors []int `json:"e,omitempty"`
}

func (r *Report) objectList() objectList {
	// The page stays a few megabytes however long the histories are.
	const allPoints, fewestPoints, mostPoints = 200_000, 8, 400
	objects := r.existing()
	points := min(max(allPoints/max(len(objects), 1), fewestPoints), mostPoints)
	list := objectList{From: minute(r.first), To: minute(r.last), Rows: []listRow{}, Columns: []listColumn{
		{"Object", false}, {"Name", false}, {"Standing", false}, {"Tracklets", true}, {"Last seen", false},
		{"Perigee km", true}, {"Apogee km", true}, {"Incl. deg", true}, {"Sigma m", true},
	}}
	if r.judgement != nil {
		list.Columns = append(list.Columns, listColumn{"Error m", true}, listColumn{"Verdict", false},
			listColumn{"True object", false}, listColumn{"Wrong links", true})
	}
	for _, o := range objects {
		perigee, apogee, inclination := o.shape()
		row := listRow{Alarm: o.wrong() > 0 || o.verdict == duplicate, Cells: []string{
			o.ObjectID, o.Name, string(o.Standing), strconv.Itoa(o.Tracklets), minute(o.lastSeen()),
			brief(perigee), brief(apogee), strconv.FormatFloat(inclination, 'f', 1, 64),
			brief(1000 * o.Covariance.PositionSigma()),
			brief(1000 * o.judged().positionError), string(o.verdict), o.ownerID(), strconv.Itoa(o.wrong()),
		}[:len(list.Columns)]}
		for _, s := range thin(o.samples, points) {
			x := int(1000 * min(max(s.epoch.Sub(r.first).Seconds()/max(r.last.Sub(r.first).Seconds(), 1), 0), 1))
			row.Sigmas, row.Errors = addPoint(row.Sigmas, x, s.sigma), addPoint(row.Errors, x, s.positionError)
		}
		list.Rows = append(list.Rows, row)
	}
	if !slices.ContainsFunc(objects, func(o *object) bool { return o.Name != "" }) {
		list.Columns = slices.Delete(list.Columns, 1, 2)
		for i, row := range list.Rows {
			list.Rows[i].Cells = slices.Delete(row.Cells, 1, 2)
		}
	}
	return list
}

func addPoint(points []int, x int, km float64) []int {
	if math.IsNaN(km) || math.IsInf(km, 0) {
		return points
	}
	return append(points, x, int(math.Round(100*math.Log10(max(1000*km, leastMetres)))))
}
