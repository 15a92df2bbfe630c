package predict

import (
	"slices"
	"strings"

	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// part is a run of output cells: a column of the input that is passed on, or one of these groups.
type part int

const (
	statusPart part = -1 - iota
	statePart
	covariancePart
	dragPart
	dragCovariancePart
)

func (p part) names() []string {
	switch p {
	case statusPart:
		return []string{"status", "reason"}
	case statePart:
		return orbitrow.StateColumns()
	case covariancePart:
		return orbitrow.CovarianceColumns()
	case dragPart:
		return []string{"drag"}
	default:
		return orbitrow.DragCovarianceColumns()
	}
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
	dates map[part]pipe.Clock
}

// newLayout takes the optional groups that the output is to have. The rows of an ephemeris stand for their
// own times, and not for that of the row they came from.
func newLayout(input pipe.Schema, optional []part, ephemeris bool) layout {
	stale := elementSetColumns()
	for p := dragCovariancePart; p <= statusPart; p++ {
		stale = append(stale, p.names()...)
	}
	missing := append([]part{statusPart, statePart}, optional...)
	l := layout{schema: pipe.Schema{Timestamp: input.Timestamp, Clock: input.Clock, Relation: input.Relation}}
	add := func(groups ...part) {
		for _, group := range groups {
			if i := slices.Index(missing, group); i >= 0 {
				missing, l.parts = slices.Delete(missing, i, i+1), append(l.parts, group)
				l.schema.Columns = append(l.schema.Columns, pipe.NewSchema(group.names()...).Columns...)
			}
		}
	}
	for i, column := range input.Columns {
		name := strings.ToLower(column.Name)
		if name == "x" || name == "mean_motion" {
			add(statusPart, statePart)
		}
		for _, group := range append([]part{statusPart}, optional...) {
			if name == group.names()[0] {
				add(group)
			}
		}
		if !slices.Contains(stale, name) {
			l.parts, l.schema.Columns = append(l.parts, part(i)), append(l.schema.Columns, column)
		}
	}
	add(slices.Clone(missing)...)
	if l.retimed = input.Timestamp == "epoch" || l.schema.TimeIndex() < 0; l.retimed {
		l.schema.Timestamp, l.schema.Clock = "epoch", pipe.ISO
	}
	if ephemeris {
		l.dates = map[part]pipe.Clock{}
		for name, clock := range map[string]pipe.Clock{"time": pipe.ISO, "mjd": pipe.MJD} {
			if i := input.Index(name); i >= 0 {
				l.dates[part(i)] = clock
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
		switch p {
		case statusPart:
			batch.AppendString(string(o.Status))
			batch.AppendString(o.Reason)
		case statePart:
			w.AppendState(batch, o)
		case covariancePart:
			w.AppendCovariance(batch, o)
		case dragPart:
			orbitrow.AppendDrag(batch, o)
		case dragCovariancePart:
			w.AppendDragCovariance(batch, o)
		default:
			if clock, isDate := l.dates[p]; isDate {
				batch.AppendTime(clock, o.State.Epoch)
			} else {
				batch.Append(from.Cell(int(p)))
			}
		}
	}
	if l.retimed && !l.schema.Relation {
		if stamp.Time = o.State.Epoch; l.schema.Clock == pipe.MJD { // which rounds
			stamp.Time, _ = pipe.MJD.Parse(batch.Pending().Cell(l.schema.TimeIndex()))
		}
	}
	batch.EndRow(stamp)
}
