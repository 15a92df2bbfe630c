package survey

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"orbpipe/ops/internal/astro/debris"
	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/pipe"
)

const degree = measure.Degree

// record keeps a survey's results, and checks their order.
type record struct {
	t         testing.TB
	tracklets []*Tracklet
	last      pipe.Time
	owed      int
}

func (r *record) Tracklet(t *Tracklet) {
	r.tracklets, r.owed = append(r.tracklets, t), r.owed+len(t.Detections)
}

func (r *record) Detection(t *Tracklet, i int) {
	if t.Detections[i].Time < r.last {
		r.t.Fatalf("a detection at %s follows one at %s", t.Detections[i].Time, r.last)
	}
	r.last, r.owed = t.Detections[i].Time, r.owed-1
}

func newSurvey(mode radar.Mode, length time.Duration) (*Survey, *radar.Sensor) {
	sensor := &radar.Sensor{
		Station: measure.NewStation("A", earth.Geodetic{Latitude: 70 * degree}), Mode: mode,
		Power: 1e6, Gain: 1e5, Wavelength: 0.2, PulseLength: 1e-3, Temperature: 290, Losses: 1, Pulses: 10,
		FalseAlarm: 1e-6, Bandwidth: 1e6,
		Beamwidth: 0.5 * degree, Azimuth: 90 * degree, Elevation: 60 * degree, MaxScan: 50 * degree, ScanLoss: 1.5,
		MinElevation: 15 * degree, MaxRange: math.Inf(1), Interval: time.Second, TrackLength: 50 * time.Minute,
		Slew: 10 * time.Second, MinDetections: 1,
	}
	from := pipe.FromUTC(time.Date(2023, 2, 10, 0, 0, 0, 0, time.UTC))
	s := &Survey{Sensors: []*radar.Sensor{sensor}, Earth: earth.NewOrientation(earth.EmbeddedEOP()), From: from,
		To: from.Add(length)}
	s.Each = func(n int, work func(int)) error {
		for i := range n {
			work(i)
		}
		return nil
	}
	return s, sensor
}

func (s *Survey) add(state orbit.State, rcs float64) {
	s.Objects = append(s.Objects, &Object{ID: strconv.Itoa(len(s.Objects)), Motion: keplerian(state), RCS: rcs})
}

func (s *Survey) populate(count int, rcs float64) {
	source := debris.Source{Random: rand.New(rand.NewPCG(1, 2)), Lowest: 400, Highest: 1600, MinSize: 0.1}
	for range count {
		s.add(source.Ordinary(s.From).State, rcs)
	}
}

func run(t testing.TB, s *Survey) []*Tracklet {
	t.Helper()
	r := record{t: t, last: s.From}
	if err := s.Run(&r); err != nil || r.owed != 0 || r.last >= s.To || len(r.tracklets) == 0 {
		t.Fatalf("%d tracklets to %s, %d detections not sent, error %v", len(r.tracklets), r.last, r.owed, err)
	}
	return r.tracklets
}

// Each object is put in the beam, for some 10 ms, and many of them just as one hour gives way to the next.
func TestBriefCrossingsAreSeenOnceAtTheirPeak(t *testing.T) {
	s, sensor := newSurvey(radar.Stare, 70*time.Minute)
	s.Exact, sensor.Beamwidth = true, 0.005*degree
	random := rand.New(rand.NewPCG(3, 4))
	var moments []pipe.Time
	for i := range 300 {
		at := s.From.Add(time.Hour + time.Duration(random.NormFloat64()*[]float64{5e6, 3e9, 100e9}[i%3]))
		from := sensor.At(s.Earth, at)
		position := from.Position.AddScaled(400+1000*random.Float64(),
			from.Horizon.ApplyTransposed(measure.Direction(sensor.Azimuth, sensor.Elevation)))
		s.add(orbit.State{Epoch: at, Position: position,
			Velocity: anyAcross(position, random).Scale(math.Sqrt(orbit.Mu / position.Norm()))}, 1)
		moments = append(moments, at)
	}
	seen := make([]int, len(moments))
	for _, tracklet := range run(t, s) {
		i := slices.Index(s.Objects, tracklet.Object)
		seen[i] += len(tracklet.Detections)
		if miss := tracklet.Detections[0].Time.Sub(moments[i]).Abs(); miss > time.Millisecond {
			t.Errorf("object %d is seen %v from its peak", i, miss)
		}
	}
	if slices.Min(seen) != 1 || slices.Max(seen) != 1 {
		t.Errorf("detections of each object: %v", seen)
	}
}

// The peer tries every object at every tick.
func TestAnArraySeesWhatIsInItsField(t *testing.T) {
	for _, fence := range []float64{0, 10 * degree} {
		s, sensor := newSurvey(radar.Scan, 130*time.Minute)
		s.Exact, sensor.FenceWidth, sensor.Interval = true, fence, 2*time.Second
		s.populate(60, 1e3)
		covered := map[*Object][]span{}
		for _, k := range run(t, s) {
			first, last := k.Detections[0].Time, k.Detections[len(k.Detections)-1].Time
			if last.Sub(first) != time.Duration(len(k.Detections)-1)*sensor.Interval {
				t.Errorf("tracklet %d has a gap", k.ID)
			}
			covered[k.Object] = append(covered[k.Object],
				span{first.Add(-sensor.Interval) + 1, last.Add(sensor.Interval) - 1})
		}
		for _, o := range s.Objects {
			compareWithEveryTick(t, s, o, covered[o])
		}
	}
}

func compareWithEveryTick(t *testing.T, s *Survey, o *Object, covered []span) {
	t.Helper()
	sensor, entries, inside := s.Sensors[0], 0, false
	for at := s.From; at < s.To; at = at.Add(sensor.Interval) {
		state, _ := o.Motion.At(at)
		from := sensor.At(s.Earth, at)
		line, _ := from.Relative(state.Position, state.Velocity)
		u := line.Unit()
		depth := min(math.Asin(u.Z)-15*degree, 50*degree-math.Acos(u.X/2+u.Z*math.Sqrt(3)/2))
		if sensor.FenceWidth > 0 {
			depth = min(depth, sensor.FenceWidth/2-math.Abs(math.Asin(u.Z/2-u.X*math.Sqrt(3)/2)))
		}
		if depth > 0 && !inside {
			entries++
		}
		inside = depth > 0
		seen := slices.ContainsFunc(covered, func(c span) bool { return c.from <= at && at <= c.to })
		if depth > 0.6*degree && !seen || depth < -2.5*degree && seen {
			t.Fatalf("object %s at %s is %g° inside the field, and seen is %t", o.ID, at, depth/degree, seen)
		}
	}
	if len(covered) > entries+1 {
		t.Errorf("object %s enters %d times and has %d tracklets", o.ID, entries, len(covered))
	}
}

func TestNoiseIsAsStated(t *testing.T) {
	s, sensor := newSurvey(radar.Scan, time.Hour)
	s.Swerling, sensor.Bias[measure.Range] = radar.ManyAlike, 0.5
	s.populate(200, 0.003)
	var scaled [measure.Kinds][]float64
	for _, k := range run(t, s) {
		for _, d := range k.Detections {
			state, _ := k.Object.Motion.At(d.Time)
			from := sensor.At(s.Earth, d.Time)
			values := from.Measure(state.Position, state.Velocity)
			for kind, exact := range values[:measure.Kinds] {
				scaled[kind] = append(scaled[kind],
					measure.Kind(kind).Definition().Residual(d.Values[kind], exact)/d.Sigma[kind])
			}
		}
	}
	for kind, values := range scaled {
		if mean, deviation := stat.MeanStdDev(values, nil); len(values) < 3000 || math.Abs(mean) > 0.06 ||
			math.Abs(deviation-1) > 0.06 {
			t.Errorf("%s: %d residuals of %g ± %g sigmas", measure.Kind(kind), len(values), mean, deviation)
		}
	}
}

func TestAnObjectThatStaysIsSeenEveryHour(t *testing.T) {
	s, sensor := newSurvey(radar.Scan, 5*time.Hour)
	sensor.Station, sensor.Elevation, sensor.TrackLength = measure.NewStation("A", earth.Geodetic{}), 90*degree,
		time.Minute
	from := sensor.At(s.Earth, s.From)
	scale := 42164 / from.Position.Norm()
	s.add(orbit.State{Epoch: s.From, Position: from.Position.Scale(scale), Velocity: from.Velocity.Scale(scale)}, 1e4)
	tracklets := run(t, s)
	for i, k := range tracklets {
		if len(tracklets) != 5 || len(k.Detections) != 61 ||
			k.Detections[0].Time != s.From.Add(time.Duration(i)*time.Hour) {
			t.Errorf("tracklet %d of %d has %d detections from %s", i+1, len(tracklets), len(k.Detections),
				k.Detections[0].Time)
		}
	}
}

func TestAReflectorFollowsOneObjectAtATime(t *testing.T) {
	s, sensor := newSurvey(radar.Track, 3*time.Hour)
	s.Exact, sensor.TrackLength, sensor.Beamwidth = true, 2*time.Minute, 0.02*degree
	s.populate(150, 1)
	for _, o := range s.Objects {
		s.Tasks = append(s.Tasks, &Task{Motion: o.Motion})
	}
	tracklets, free := run(t, s), s.From
	for _, k := range tracklets {
		if first := k.Detections[0].Time; first < free || len(k.Detections) > 121 {
			t.Errorf("tracklet %d has %d detections from %s, and the antenna is free at %s", k.ID, len(k.Detections),
				first, free)
		}
		free = k.Detections[len(k.Detections)-1].Time.Add(sensor.Slew)
	}
	if len(tracklets) < 60 {
		t.Errorf("only %d tracks, where 83 would fill the time", len(tracklets))
	}
}

func TestFalseTrackletsComeAtTheirRate(t *testing.T) {
	s, sensor := newSurvey(radar.Scan, 4*time.Hour)
	sensor.FalseRate, sensor.TrackLength, sensor.MinDetections = 100, 10*time.Second, 5
	tracklets := run(t, s)
	if n := len(tracklets); n < 340 || n > 460 ||
		slices.ContainsFunc(tracklets, func(k *Tracklet) bool { return k.Object != nil || len(k.Detections) < 5 }) {
		t.Errorf("%d tracklets; want about 400, all false and of 5 detections or more", n)
	}
}

func BenchmarkThousandObjectsForADay(b *testing.B) {
	for b.Loop() {
		s, sensor := newSurvey(radar.Scan, 24*time.Hour)
		sensor.TrackLength, sensor.Interval = 30*time.Second, 3*time.Second
		s.populate(1000, 1)
		run(b, s)
	}
}
