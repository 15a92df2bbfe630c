package report

import (
	"math"
	"slices"
	"strconv"

	"orbpipe/ops/internal/catalog"
)

// objectList is the data from which the page's script shows a few objects at a time.
type objectList struct {
	Columns []listColumn `json:"columns"`
	Rows    []listRow    `json:"rows"`
	From    string       `json:"from"`
	To      string       `json:"to"`
}

type listColumn struct {
	Name string     `json:"name"`
	Kind columnKind `json:"kind"`
	// Minor columns are left out on a narrow screen, until a row is opened.
	Minor bool `json:"minor"`
}

// columnKind says how a column is shown and sorted. Only words are searched.
type columnKind string

const (
	words   columnKind = "words"
	date    columnKind = "date"
	numeric columnKind = "number"
	metres  columnKind = "metres"
)

type listRow struct {
	Cells []string `json:"cells"`
	Alarm bool     `json:"alarm,omitempty"`
	// Sigmas and Errors hold pairs: thousandths of the report's span, and hundredths of the logarithm of metres.
	Sigmas []int `json:"sigmas,omitempty"`
	Errors []int `json:"errors,omitempty"`
}

func (r *Report) objectList() objectList {
	// The page stays a few megabytes however long the histories are.
	const allPoints, fewestPoints, mostPoints = 200_000, 8, 400
	objects := r.byUncertainty()
	points := min(max(allPoints/max(len(objects), 1), fewestPoints), mostPoints)
	list := objectList{From: minute(r.first), To: minute(r.last), Rows: []listRow{}, Columns: []listColumn{
		{"Object", words, false}, {"Name", words, true}, {"Standing", words, false}, {"Sigma now", metres, false},
		{"Last seen", date, false}, {"Tracklets", numeric, true}, {"Perigee km", numeric, true},
		{"Apogee km", numeric, true}, {"Incl. deg", numeric, true}, {"Sigma at epoch", metres, true},
	}}
	if r.judgement != nil {
		list.Columns = append(list.Columns, listColumn{"Error", metres, true}, listColumn{"Verdict", words, true},
			listColumn{"True object", words, true}, listColumn{"Wrong links", numeric, true})
	}
	for _, o := range objects {
		perigee, apogee, inclination := o.shape()
		state := r.state(o)
		alarm := o.wrong() > 0 || o.verdict == duplicate || state == overdue || o.Standing == catalog.Lost
		row := listRow{Alarm: alarm, Cells: []string{
			o.ObjectID, o.Name, state, brief(1000 * o.sigma), minute(o.lastSeen()), strconv.Itoa(o.Tracklets),
			brief(perigee), brief(apogee), strconv.FormatFloat(inclination, 'f', 1, 64),
			brief(1000 * o.Covariance.PositionSigma()),
			brief(1000 * o.judged().positionError), string(o.verdict), o.ownerID(), strconv.Itoa(o.wrong()),
		}[:len(list.Columns)]}
		for _, s := range thin(r.recent(o), points) {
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
