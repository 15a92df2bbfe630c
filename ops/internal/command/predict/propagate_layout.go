package predict

import (
	"slices"
	"strings"

	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// columnGroup is adjacent output columns that are written from the propagated orbit.
type columnGroup struct {
	names []string
	write func(*orbitrow.Writer, *pipe.Batch, *orbitrow.Orbit)
	// wanted says that the output has the group. The input's columns of these names are dropped either way.
	wanted bool
}

// The indices of the first groups. Those of the parameters follow.
const statusGroup, stateGroup, covarianceGroup = 0, 1, 2

// columnGroups gives all the groups. The reader is nil for a stream of element sets.
func columnGroups(input pipe.Schema, orbits *orbitrow.Reader, forces *forceflags.Forces) []columnGroup {
	writeStatus := func(_ *orbitrow.Writer, batch *pipe.Batch, o *orbitrow.Orbit) {
		batch.AppendStrings(string(o.Status), o.Reason)
	}
	hasCovariance := orbits != nil && orbits.HasCovariance()
	groups := []columnGroup{
		{[]string{"status", "reason"}, writeStatus, true},
		{orbitrow.StateColumns(), (*orbitrow.Writer).AppendState, true},
		{orbitrow.CovarianceColumns(), (*orbitrow.Writer).AppendCovariance, hasCovariance},
		{[]string{"position_sigma"}, (*orbitrow.Writer).AppendPositionSigma, hasCovariance && input.Index("position_sigma") >= 0},
	}
	for i, p := range forces.Parameters {
		value := columnGroup{names: []string{p.Name}}
		value.write = func(_ *orbitrow.Writer, b *pipe.Batch, o *orbitrow.Orbit) { orbitrow.AppendParameter(b, o, i) }
		covariance := columnGroup{names: orbitrow.ParameterCovarianceColumns(forces.Parameters, i)}
		covariance.write = func(w *orbitrow.Writer, batch *pipe.Batch, o *orbitrow.Orbit) {
			w.AppendParameterCovariance(batch, o, i)
		}
		value.wanted = orbits != nil && (hasCovariance || orbits.HasParameter(i) || forces.Given[i])
		covariance.wanted = hasCovariance
		groups = append(groups, value, covariance)
	}
	return append(groups, columnGroup{[]string{orbitrow.NoiseColumn}, (*orbitrow.Writer).AppendNoise, hasCovariance})
}

// layoutPart is a group or, where that is nil, a column of the input that is passed on.
type layoutPart struct {
	*columnGroup
	column int
}

// elementSetColumns describe an element set at its own epoch, and would mislead beside a new one.
var elementSetColumns = []string{
	"mean_motion", "mean_anomaly", "bstar", "mean_motion_dot", "mean_motion_ddot",
	"ephemeris_type", "element_set_number", "revolution_number",
}

// rowLayout is the form of an output row. Each group takes the place that it has in the input, so that rows of iod
// and od keep their order of columns.
type rowLayout struct {
	parts  []layoutPart
	schema pipe.Schema
	// retimed says that the stream's timestamp is the time of the state, and therefore changes.
	retimed bool
	// dates gives, by their place in the input, the clocks of the columns that repeat the epoch.
	dates map[int]pipe.Clock
}

// newRowLayout arranges the groups among the input's other columns. With steps, the columns time and mjd give the time
// of each step, and not that of the input row.
func newRowLayout(input pipe.Schema, groups []columnGroup, steps bool) rowLayout {
	stale := slices.Clone(elementSetColumns)
	for _, g := range groups {
		stale = append(stale, g.names...)
	}
	l := rowLayout{schema: pipe.Schema{Timestamp: input.Timestamp, Clock: input.Clock, Relation: input.Relation}}
	add := func(i int) {
		if p := (layoutPart{columnGroup: &groups[i]}); p.wanted && !slices.Contains(l.parts, p) {
			l.parts = append(l.parts, p)
			l.schema.Columns = append(l.schema.Columns, pipe.NewSchema(p.names...).Columns...)
		}
	}
	for i, column := range input.Columns {
		name := strings.ToLower(column.Name)
		if name == "x" || name == "mean_motion" {
			add(statusGroup)
			add(stateGroup)
		}
		for j, g := range groups {
			if j != stateGroup && name == g.names[0] {
				add(j)
			}
		}
		if !slices.Contains(stale, name) {
			l.parts, l.schema.Columns = append(l.parts, layoutPart{column: i}), append(l.schema.Columns, column)
		}
	}
	for i := range groups {
		add(i)
	}
	l.retimed = input.Timestamp == "epoch" || l.schema.TimeIndex() < 0
	if l.retimed {
		l.schema.Timestamp, l.schema.Clock = "epoch", pipe.ISO
	}
	if steps {
		l.dates = map[int]pipe.Clock{}
		for name, clock := range map[string]pipe.Clock{"time": pipe.ISO, "mjd": pipe.MJD} {
			if i := input.Index(name); i >= 0 {
				l.dates[i] = clock
				if name == l.schema.Timestamp {
					l.retimed, l.schema.Clock = true, clock
				}
			}
		}
	}
	return l
}

// write adds the row of one orbit, beside the cells that are passed on from the row it came from.
func (l *rowLayout) write(batch *pipe.Batch, w *orbitrow.Writer, o *orbitrow.Orbit, from pipe.Row, stamp pipe.Stamp) {
	for _, p := range l.parts {
		if p.columnGroup != nil {
			p.write(w, batch, o)
		} else if clock, isDate := l.dates[p.column]; isDate {
			batch.AppendTime(clock, o.State.Epoch)
		} else {
			batch.Append(from.Cell(p.column))
		}
	}
	if l.retimed && !l.schema.Relation {
		stamp.Time = o.State.Epoch
		if l.schema.Clock == pipe.MJD { // an MJD is rounded, and the stamp must equal the cell
			stamp.Time, _ = pipe.MJD.Parse(batch.Pending().Cell(l.schema.TimeIndex()))
		}
	}
	batch.EndRow(stamp)
}
