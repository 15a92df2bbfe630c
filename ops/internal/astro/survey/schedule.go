package survey

import (
	"cmp"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/pipe"
)

// Task asks tracking radars to follow an orbit. They see whatever is then in the beam.
type Task struct {
	// Motion is shared with no other task, since tasks run in parallel.
	Motion ephemeris.Ephemeris
	// Passes are when to follow it, in order of rise. If nil, any pass over any tracking radar will do.
	Passes []Pass

	offered  []pipe.Time // for each sensor, the end of the last pass that it was offered
	followed int         // how often
	offers   []Pass
}

// Pass is a time in which one sensor may follow a task.
type Pass struct {
	Sensor          *radar.Sensor
	Rise, Best, Set pipe.Time // Best is the culmination
}

// schedule books the tracking radars for the passes that rise within an hour. Tasks that have been followed least
// go first, and among those the earlier in the list.
func (s *Survey) schedule(hour span) error {
	if !slices.ContainsFunc(s.Sensors, func(sensor *radar.Sensor) bool { return sensor.Mode == radar.Track }) {
		return nil
	}
	for _, site := range s.sites {
		site.dwells = slices.DeleteFunc(site.dwells, func(l *dwell) bool { return l.to < hour.from })
	}
	if err := s.Each(len(s.Tasks), func(i int) { s.Tasks[i].offer(s.sites, hour) }); err != nil {
		return err
	}
	tasks := slices.Clone(s.Tasks)
	slices.SortStableFunc(tasks, func(a, b *Task) int { return cmp.Compare(a.followed, b.followed) })
	for _, task := range tasks {
		for _, p := range task.offers {
			if s.sites[slices.Index(s.Sensors, p.Sensor)].book(task.Motion, p, hour.from) {
				task.followed++
			}
		}
	}
	return nil
}

// offer finds the task's passes that rise within an hour.
func (t *Task) offer(sites []*site, hour span) {
	const ahead = 30 * time.Minute // longer than any low pass
	if t.offers = nil; t.Passes != nil {
		for ; len(t.Passes) > 0 && t.Passes[0].Rise < hour.to; t.Passes = t.Passes[1:] {
			t.offers = append(t.offers, t.Passes[0])
		}
		return
	}
	if t.offered == nil {
		t.offered = slices.Repeat([]pipe.Time{hour.from}, len(sites))
	}
	for i, site := range sites {
		during := span{max(hour.from, t.offered[i]), min(hour.to.Add(ahead), site.survey.To)}
		if site.Mode != radar.Track || during.from >= hour.to {
			continue
		}
		passes, _ := site.passes(t.Motion, during) // an orbit that ends has no more passes
		for _, p := range passes {
			if p.Rise.Time < hour.to {
				t.offered[i] = p.Set.Time.Add(time.Second)
				if p.Nearest.Range <= site.MaxRange {
					t.offers = append(t.offers, Pass{site.Sensor, p.Rise.Time, p.Culmination.Time, p.Set.Time})
				}
			}
		}
	}
}

// book gives a pass the longest free time up to the sensor's track length, as near to its best moment as can be.
// It refuses one that would get less than half of what it could use.
func (s *site) book(motion ephemeris.Ephemeris, p Pass, now pipe.Time) bool {
	whole := span{p.Rise, p.Set}.within(span{now, s.survey.To})
	wanted := min(s.TrackLength, whole.length())
	miss := func(slot span) time.Duration { return slot.from.Add(slot.length() / 2).Sub(p.Best).Abs() }
	best, place := span{}, -1
	for i := range len(s.dwells) + 1 {
		free := whole
		if i > 0 {
			free.from = max(free.from, s.dwells[i-1].to.Add(s.Slew)+1)
		}
		if i < len(s.dwells) {
			free.to = min(free.to, s.dwells[i].from.Add(-s.Slew)-1)
		}
		length := min(wanted, free.length())
		if length <= 0 || length < wanted/2 {
			continue
		}
		from := max(free.from, min(p.Best.Add(-length/2), free.to.Add(-length)))
		slot := span{from, from.Add(length)}
		if place < 0 || length > best.length() || length == best.length() && miss(slot) < miss(best) {
			best, place = slot, i
		}
	}
	if place < 0 {
		return false
	}
	l, ok := s.aim(motion, best)
	if ok {
		s.dwells = slices.Insert(s.dwells, place, l)
	}
	return ok
}

// aim gives the dwell that follows an orbit, unless the orbit ends first.
func (s *site) aim(motion ephemeris.Ephemeris, during span) (*dwell, bool) {
	l := &dwell{span: during}
	for t := during.from; t < during.to.Add(pathStep); t = t.Add(pathStep) {
		state, err := motion.At(t)
		if err != nil {
			return nil, false
		}
		from := s.At(s.survey.Earth, t)
		line, rate := from.Relative(state.Position, state.Velocity)
		l.path, l.turning = append(l.path, line), max(l.turning, rate.Norm()/line.Norm())
	}
	return l, true
}
