package report

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// Table is rows of cells, in the units of every other stream.
type Table struct {
	Name    string
	Columns []string
	Rows    iter.Seq[[]string]
}

// TableNames gives those of the tables that Tables gives, in order.
func TableNames(withTruth bool) []string {
	names := []string{"summary", "growth", "objects", "residuals", "attention"}
	if withTruth {
		names = append(names, "completeness", "true-objects", "errors")
	}
	return names
}

// Tables gives all that the report has.
func (r *Report) Tables() []Table {
	tables := []Table{r.summaryTable(), r.growthTable(), r.objectTable(), r.residualTable(), r.attentionTable()}
	if r.judgement != nil {
		tables = append(tables, r.completenessTable(), r.trueObjectTable(), r.errorTable())
	}
	for i, name := range TableNames(r.judgement != nil) {
		tables[i].Name = name
	}
	if r.Approaches != nil {
		tables = append(tables, r.Approaches.table())
	}
	return tables
}

// number gives six digits, or an empty cell for what is not known.
func number(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 6, 64), 64)
	return string(pipe.AppendNumber(nil, rounded))
}

func instant(t pipe.Time) string {
	if t == pipe.Forever {
		return ""
	}
	return string(pipe.ISO.Append(nil, t))
}

func counts(values ...int) (cells []string) {
	for _, n := range values {
		cells = append(cells, strconv.Itoa(n))
	}
	return cells
}

func (r *Report) summaryTable() Table {
	row := func(f figure) []string { return []string{f.name, f.cell} }
	return tableOf(r, r.figures(), []string{"figure", "value"}, nil, row)
}

// tableOf gives a row for each item. Without the truth, it leaves out the columns that need it.
func tableOf[T any](r *Report, items []T, columns, ofTruth []string, row func(T) []string) Table {
	if r.judgement != nil {
		columns = append(columns, ofTruth...)
	}
	return Table{Columns: columns, Rows: func(yield func([]string) bool) {
		for _, item := range items {
			if !yield(row(item)[:len(columns)]) {
				return
			}
		}
	}}
}

func (r *Report) growthTable() Table {
	columns := []string{"time", "objects", "tracklets", "pending"}
	return tableOf(r, r.growth(), columns, []string{"seen", "catalogued"}, func(m snapshot) []string {
		return append([]string{instant(m.time)}, counts(m.objects, m.tracklets, m.pending, m.seen, m.catalogued)...)
	})
}

// shape gives the heights of an object's perigee and apogee above the equator in km, and its inclination in degrees.
func (o *object) shape() (perigee, apogee, inclination float64) {
	k := o.State.Keplerian()
	height := k.SemiMajorAxis - earth.EquatorialRadius
	offset := k.SemiMajorAxis * k.Eccentricity
	return height - offset, height + offset, k.Inclination / measure.Degree
}

func (o *object) lastSeen() pipe.Time {
	if o.Last == nil {
		return pipe.NoTime
	}
	return o.Last.Last
}

func (o *object) ownerID() string {
	if o.owner == nil {
		return ""
	}
	return o.owner.ID
}

func (r *Report) objectTable() Table {
	columns := []string{"object_id", "object_name", "standing", "tracklets", "first_seen", "last_seen", "perigee",
		"apogee", "inclination", "position_sigma"}
	ofTruth := []string{"verdict", "true_object_id", "wrong_tracklets", "position_error", "velocity_error", "chi_square"}
	if r.judgement != nil {
		columns = append(columns, ofTruth...)
	}
	return tableOf(r, r.existing(), append(columns, "predicted_sigma"), nil, func(o *object) []string {
		perigee, apogee, inclination := o.shape()
		s := o.judged()
		return append([]string{
			o.ObjectID, o.Name, string(o.Standing), strconv.Itoa(o.Tracklets), instant(o.first), instant(o.lastSeen()),
			number(perigee), number(apogee), number(inclination), number(o.Covariance.PositionSigma()),
			string(o.verdict), o.ownerID(), strconv.Itoa(o.wrong()), number(s.positionError), number(s.velocityError),
			number(s.chiSquare),
		}[:len(columns)], number(o.sigma))
	})
}

func (r *Report) residualTable() Table {
	var all []fitted
	byName := func(a, b *station) int { return strings.Compare(a.Name, b.Name) }
	for _, s := range slices.SortedFunc(slices.Values(r.stations), byName) {
		all = append(all, s.Fitted()...)
	}
	columns := []string{"station", "measurement", "tracklets", "mean", "rms", "sigma"}
	return tableOf(r, all, columns, nil, func(f fitted) []string {
		tracklets := strconv.Itoa(len(f.station.residuals[f.kind]))
		return []string{f.station.Name, f.kind.String(), tracklets, number(f.Mean), number(f.RMS), number(f.Sigma)}
	})
}

var tallyColumns = []string{"tracklets", "right", "on_duplicates", "wrong", "pending"}

func (t *tally) cells() []string { return counts(t.Tracklets, t.Right, t.Split, t.Wrong, t.Pending) }

func (r *Report) completenessTable() Table {
	columns := []string{"kind", "seen", "linkable", "catalogued", "completeness"}
	return tableOf(r, r.judgement.kinds, columns, tallyColumns, func(k *kind) []string {
		completeness := []string{number(k.Completeness())}
		return slices.Concat([]string{k.Name}, counts(k.Seen, k.Linkable, k.Catalogued), completeness, k.cells())
	})
}

func (r *Report) trueObjectTable() Table {
	columns := []string{"true_object_id", "kind", "object_id"}
	return tableOf(r, r.judgement.seen, columns, tallyColumns, func(o *trueObject) []string {
		id := ""
		if o.catalogued != nil {
			id = o.catalogued.ObjectID
		}
		return append([]string{o.ID, o.Kind, id}, o.cells()...)
	})
}

func (r *Report) errorTable() Table {
	columns := []string{"epoch", "object_id", "true_object_id", "position_sigma", "position_error", "velocity_error",
		"chi_square"}
	return Table{Columns: columns, Rows: func(yield func([]string) bool) {
		for _, o := range r.objects {
			for _, s := range o.samples {
				if !math.IsNaN(s.positionError) &&
					!yield([]string{instant(s.epoch), o.ObjectID, o.ownerID(), number(s.sigma),
						number(s.positionError), number(s.velocityError), number(s.chiSquare)}) {
					return
				}
			}
		}
	}}
}
