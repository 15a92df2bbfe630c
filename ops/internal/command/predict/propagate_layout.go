package predict

import (
	"slices"
	"strings"

	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// group is a run of output columns that is written anew from the orbit.
type group struct {
	names []string
	write func(*orbitrow.Writer, *pipe.Batch, *orbitrow.Orbit)
	// wanted says that the output has the group. The input's columns of these names are dropped either way.
	wanted bool
}

// The places of the first groups. Those of the parameters follow.
const statusGroup, stateGroup, covarianceGroup = 0, 1, 2

// groupsOf gives all the groups. The reader is nil for a stream of element sets.
func groupsOf(orbits *orbitrow.Reader, forces *forceflags.Forces) []group {
	writeStatus := func(_ *orbitrow.Writer, batch *pipe.Batch, o *orbitrow.Orbit) {
		batch.AppendString(string(o.Status))
		batch.AppendString(o.Reason)
	}
	groups := []group{
		{[]string{"status", "reason"}, writeStatus, true},
		{orbitrow.StateColumns(), (*orbitrow.Writer).AppendState, true},
		{orbitrow.CovarianceColumns(), (*orbitrow.Writer).AppendCovariance, orbits != nil && orbits.HasCovariance()},
	}
	for i, p := range forces.Parameters {
		value := group{names: []string{p.Name}, write: func(_ *orbitrow.Writer, batch *pipe.Batch, o *orbitrow.Orbit) {
			orbitrow.AppendParameter(batch, o, i)
		}}
		covariance := group{names: orbitrow.ParameterCovarianceColumns(forces.Parameters, i)}
		covariance.write = func(w *orbitrow.Writer, batch *pipe.Batch, o *orbitrow.Orbit) {
			w.AppendParameterCovariance(batch, o, i)
		}
		if orbits != nil {
			value.wanted, covariance.wanted = orbits.HasParameter(i)
			value.wanted = value.wanted || forces.Given[i]
		}
		groups = append(groups, value, covariance)
	}
	return groups
}

// part is a group or, where that is nil, a column of the input that is passed on.
type part struct {
	*group
	column int
}

// elementSetColumns gives what describes an element set at its own epoch, and would mislead beside a new one.
func elementSetColumns() []string {
	return []string{
		"mean_motion", "mean_anomaly", "bstar", "mean_motion_dot", "mean_motion_ddot",
		"ephemeris_type", "element_set_number", "revolution_number",
	}
}

// layout is the form of an output row. Each group takes the place that it has in the input, so that rows of iod
// and od keep their order of columns.
type layout struct {
	parts  []part
	schema pipe.Schema
	// retimed says that the stream's timestamp is the time of the state, and therefore changes.
	retimed bool
	// dates gives, by their place in the input, the clocks of the columns that repeat the epoch.
	dates map[int]pipe.Clock
}

// newLayout arranges the groups among the input's other columns. The rows of an ephemeris stand for their own times,
// and not for that of the row they came from.
func newLayout(input pipe.Schema, groups []group, ephemeris bool) layout {
	stale := elementSetColumns()
	for _, g := range groups {
		stale = append(stale, g.names...)
	}
	l := layout{schema: pipe.Schema{Timestamp: input.Timestamp, Clock: input.Clock, Relation: input.Relation}}
	add := func(i int) {
		if p := (part{group: &groups[i]}); p.wanted && !slices.Contains(l.parts, p) {
			l.parts, l.schema.Columns = append(l.parts, p), append(l.schema.Columns, pipe.NewSchema(p.names...).Columns...)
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
			l.parts, l.schema.Columns = append(l.parts, part{column: i}), append(l.schema.Columns, column)
		}
	}
	for i := range groups {
		add(i)
	}
	if l.retimed = input.Timestamp == "epoch" || l.schema.TimeIndex() < 0; l.retimed {
		l.schema.Timestamp, l.schema.Clock = "epoch", pipe.ISO
	}
	if ephemeris {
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
func (l *layout) write(batch *pipe.Batch, w *orbitrow.Writer, o *orbitrow.Orbit, from pipe.Row, stamp pipe.Stamp) {
	for _, p := range l.parts {
		if p.group != nil {
			p.write(w, batch, o)
		} else if clock, isDate := l.dates[p.column]; isDate {
			batch.AppendTime(clock, o.State.Epoch)
		} else {
			batch.Append(from.Cell(p.column))
		}
	}
	if l.retimed && !l.schema.Relation {
		if stamp.Time = o.State.Epoch; l.schema.Clock == pipe.MJD { // which rounds
			stamp.Time, _ = pipe.MJD.Parse(batch.Pending().Cell(l.schema.TimeIndex()))
		}
	}
	batch.EndRow(stamp)
}
