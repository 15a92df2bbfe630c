package simulate

import (
	"fmt"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/orbitio/eventrow"
	"orbpipe/pipe"
)

// maxManoeuvres is how many one object may have: several a day for a year.
const maxManoeuvres = 2000

// listedEvent is a row of --events.
type listedEvent struct {
	eventrow.Event
	record input.Record
}

func readEvents(path string) ([]listedEvent, error) {
	records, err := input.ReadRecords(path, formats.ReadOptions{}, eventrow.CheckHeader)
	if err != nil {
		return nil, err
	}
	events := make([]listedEvent, len(records))
	for i, record := range records {
		events[i].record = record
		if events[i].Event, err = eventrow.Read(record); err != nil {
			return nil, err
		}
	}
	return events, nil
}

// assignEvents gives the members their manoeuvres, and warns of the events that change nothing.
func (p *simulateOperator) assignEvents(members []member, out *pipe.Output) error {
	byID := map[string]*member{}
	for i := range members {
		byID[members[i].ID] = &members[i]
	}
	others, outside := 0, 0
	for _, e := range p.events {
		manoeuvre, ok := e.Manoeuvre()
		m := byID[e.ObjectID]
		if number, isAlpha5 := formats.CatalogueNumber(e.ObjectID); m == nil && isAlpha5 {
			m = byID[number]
		}
		switch {
		case !ok:
			others++
		case m == nil:
			return e.record.Errorf("object_id", "the population has no object %.40q", e.ObjectID)
		case len(m.manoeuvres) == maxManoeuvres:
			return e.record.Errorf("object_id", "the object has more than the limit of %d manoeuvres", maxManoeuvres)
		case e.End < min(p.survey.From, m.Initial.State.Epoch) || e.Start > max(p.survey.To, m.Initial.State.Epoch):
			outside++
		default:
			m.manoeuvres = append(m.manoeuvres, manoeuvre)
		}
	}
	if others > 0 {
		out.Warn(fmt.Sprintf("%d of %d events are break-ups or decays, which are left out", others, len(p.events)))
	}
	if outside > 0 {
		out.Warn(fmt.Sprintf("%d of %d events lie outside the interval, and change nothing", outside, len(p.events)))
	}
	return nil
}

// handover gives when an element set gives way to integration: at the start of the survey, or before that at the first
// manoeuvre that the set does not know of.
func handover(from, epoch pipe.Time, manoeuvres []estimate.Manoeuvre) pipe.Time {
	for _, m := range manoeuvres {
		from = min(from, max(m.Start, epoch))
	}
	return from
}
