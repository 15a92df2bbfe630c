package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"orbpipe/ops/internal/astro/watch"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/orbitio/eventrow"
	"orbpipe/pipe"
)

// topic is one kind of thing that may need a look. The page opens with a box for each.
type topic struct {
	Title string
	// Quiet is shown where there are no notices.
	Quiet   string
	Notices []notice // the most pressing first
}

// notice is about a station or an object.
type notice struct {
	Station, ObjectID string
	Status            string
	Time              pipe.Time
	Text              string
	// Grave marks what is wrong now, as against what has only happened.
	Grave bool
}

func (r *Report) topics() []topic {
	return []topic{
		{"Stations", "None shows a fault.", r.stationNotices()},
		{"Events", "No burn, thrust, break-up or decay.", r.eventNotices()},
		{"Lost objects", "None is lost or overdue.", r.lossNotices()},
	}
}

func (r *Report) stationNotices() (notices []notice) {
	var past []notice
	for _, s := range r.stations {
		if s.Status != watch.OK {
			at := s.Stepped
			if s.Status == watch.Silent {
				at = s.Last
			}
			notices = append(notices,
				notice{Station: s.Name, Status: string(s.Status), Time: at, Text: s.Reason, Grave: s.Faulty()})
		}
		for _, gap := range slices.Backward(s.gaps) {
			text := fmt.Sprintf("it sent nothing for %s, until %s", lapse(gap.to.Sub(gap.from)), minute(gap.to))
			past = append(past, notice{Station: s.Name, Status: "was silent", Time: gap.from, Text: text})
		}
	}
	return append(notices, past...)
}

// eventNotices gives break-ups first, then what is still to come or goes on, and then the rest from the newest.
func (r *Report) eventNotices() (notices []notice) {
	rank := func(e *catalog.Incident) int {
		switch {
		case e.Kind == eventrow.Breakup:
			return 0
		case e.Status == catalog.Predicted:
			return 1
		case e.Status == catalog.Open:
			return 2
		}
		return 3
	}
	incidents := slices.Clone(r.incidents)
	slices.SortStableFunc(incidents, func(a, b *catalog.Incident) int {
		if rank(a) == 1 && rank(b) == 1 {
			return cmp.Compare(a.Start, b.Start)
		}
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Start, a.Start))
	})
	for _, e := range incidents {
		notices = append(notices,
			notice{ObjectID: e.ObjectID, Status: string(e.Kind), Time: e.Start, Text: describe(e), Grave: rank(e) < 2})
	}
	return notices
}

func describe(e *catalog.Incident) string {
	var parts []string
	if e.Kind == eventrow.Breakup {
		parts = append(parts, fmt.Sprintf("%d pieces", len(e.Pieces)))
	}
	if change := 1000 * e.Change.Norm(); !math.IsNaN(change) {
		parts = append(parts, brief(change)+" m/s")
	}
	if span := e.End.Sub(e.Start); e.Kind == eventrow.Thrust {
		parts = append(parts, "over "+lapse(span))
	} else if span >= time.Minute {
		parts = append(parts, "in a window of "+lapse(span))
	}
	if e.Status != catalog.Settled {
		parts = append(parts, string(e.Status))
	}
	return strings.Join(parts, ", ")
}

// overdue is the state of an active object that maintenance would now find lost.
const overdue = "overdue"

// state gives an object's standing, or overdue.
func (r *Report) state(o *object) string {
	unseen := r.last.Sub(max(o.lastSeen(), o.founded))
	if o.Standing == catalog.Active && (unseen > r.Limits.Unseen || o.sigma > r.Limits.Sigma) {
		return overdue
	}
	return string(o.Standing)
}

// lossNotices gives the lost and overdue objects, the most uncertain first. Those that were lost before --since are
// left out.
func (r *Report) lossNotices() (notices []notice) {
	for _, o := range r.byUncertainty() {
		state := r.state(o)
		if state != overdue && (o.Standing != catalog.Lost || o.ended < r.first) {
			continue
		}
		text := "never seen"
		if o.Last != nil {
			text = "unseen for " + lapse(r.last.Sub(o.lastSeen()))
		}
		if math.IsInf(o.sigma, 1) {
			text += ", beyond prediction"
		} else if !math.IsNaN(o.sigma) {
			text += ", uncertain by " + length(o.sigma)
		}
		notices = append(notices, notice{ObjectID: o.ObjectID, Status: state, Time: o.lastSeen(), Text: text, Grave: true})
	}
	return notices
}

// byUncertainty gives the objects that exist, from the least well known at the report's time.
func (r *Report) byUncertainty() []*object {
	objects := r.existing()
	slices.SortStableFunc(objects, func(a, b *object) int { return cmp.Compare(b.sigma, a.sigma) })
	return objects
}

func lapse(d time.Duration) string {
	switch {
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f minutes", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f hours", d.Hours())
	}
	return fmt.Sprintf("%.1f days", d.Hours()/24)
}

func (r *Report) attentionTable() Table {
	var all []notice
	for _, t := range r.topics() {
		all = append(all, t.Notices...)
	}
	return tableOf(r, all, []string{"station", "object_id", "status", "since", "reason"}, nil, func(n notice) []string {
		return []string{n.Station, n.ObjectID, n.Status, instant(n.Time), n.Text}
	})
}

// The page shows the first notices of a topic, and holds more behind a click. The table has them all.
const shownNotices, foldedNotices = 5, 200

func (t topic) Shown() []notice { return t.Notices[:min(len(t.Notices), shownNotices)] }

func (t topic) Folded() []notice {
	return t.Notices[len(t.Shown()):min(len(t.Notices), shownNotices+foldedNotices)]
}

func (t topic) LeftOut() int { return max(0, len(t.Notices)-shownNotices-foldedNotices) }

func (t topic) Grave() bool {
	return slices.ContainsFunc(t.Notices, func(n notice) bool { return n.Grave })
}

// Tally counts the notices of each status, as in "breakup: 1 · burn: 12".
func (t topic) Tally() string {
	var parts []string
	counts := map[string]int{}
	for _, n := range t.Notices {
		if counts[n.Status]++; counts[n.Status] == 1 {
			parts = append(parts, n.Status)
		}
	}
	for i, status := range parts {
		parts[i] = status + ": " + grouped(counts[status])
	}
	return strings.Join(parts, " · ")
}
