package catalog

import (
	"encoding/json"
	"slices"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/watch"
	"orbpipe/pipe"
)

// watcher is the keeper's part that learns the stations' biases.
type watcher struct {
	*watch.Network
	definitions map[*measure.Station]string // of the declared stations
	changed     bool                        // since it was stored
	learning    int64                       // the key of the tracklet that was sampled last
}

func (t *transaction) network() (*watch.Network, error) {
	var text string
	if err := t.each(into(&text), "SELECT state FROM catalog_watch"); err != nil {
		return nil, err
	}
	n := new(watch.Network)
	if json.Unmarshal([]byte(text), n) != nil || !n.Whole() {
		return nil, errDamaged
	}
	for _, r := range n.Radars {
		var err error
		if r.Declared, err = unpackStation(r.Definition); err != nil {
			return nil, err
		}
	}
	return n, nil
}

func (k *Keeper) loadWatcher() (err error) {
	k.watcher.definitions = map[*measure.Station]string{}
	k.watcher.Network, err = k.tx.network()
	if err != nil {
		return err
	}
	var retracted int64
	err = k.tx.each(into(&retracted), "SELECT coalesce(max(id), 0) FROM catalog_retracted")
	k.lastTracklet = max(k.lastTracklet, retracted)
	return err
}

func (k *Keeper) saveWatcher() error {
	if !k.watcher.changed {
		return nil
	}
	text, err := json.Marshal(k.watcher.Network)
	if err != nil {
		return err
	}
	k.watcher.changed = false
	return k.write("UPDATE catalog_watch SET state = $1", string(text))
}

func (w *watcher) definition(declared *measure.Station) string {
	if w.definitions[declared] == "" {
		w.definitions[declared], _ = packStation(declared) // its error comes when the tracklet is stored
	}
	return w.definitions[declared]
}

// admit gives the radar of a declared station, and starts to watch it if need be. It is nil if there is no room.
func (w *watcher) admit(declared *measure.Station, now pipe.Time) *watch.Radar {
	definition := w.definition(declared)
	if r := w.Find(definition); r != nil {
		return r
	}
	w.changed = true
	return w.Admit(definition, declared, now)
}

// inForce gives a declared station with what is known of its biases, for a tracklet that begins at a time.
func (w *watcher) inForce(declared *measure.Station, first pipe.Time) *measure.Station {
	if r := w.Find(w.definition(declared)); r != nil {
		return r.At(first)
	}
	return declared
}

// correct gives new tracklets the stations in force, and prepares those that this changes. The first one's radar is
// admitted now, and each other's only in its turn, so that the result does not depend on the size of the batch.
func (k *Keeper) correct(tracklets []*correlate.Tracklet, records []*Tracklet) error {
	k.watcher.admit(records[0].Station, tracklets[0].Detections[0].Time)
	var stale []*correlate.Tracklet
	for i, t := range tracklets {
		if station := k.watcher.inForce(records[i].Station, t.Detections[0].Time); station != t.Station {
			fresh := correlate.Tracklet{Key: t.Key}
			fresh.Station, fresh.Detections = station, t.Detections
			*t, stale = fresh, append(stale, t)
		}
	}
	return k.prepare(stale)
}

// inspect judges a station by a new tracklet, and decides again on those that it has taken wrongly. It tells whether
// the tracklet is still prepared with the station in force. If not, call correct.
func (k *Keeper) inspect(t *correlate.Tracklet, r *Tracklet) (current bool, err error) {
	const mostRedone = 256 // tracklets: a step that takes more to show is too small to harm the orbits
	first := t.Detections[0].Time
	radar := k.watcher.admit(r.Station, first)
	if radar == nil || radar.At(first) != t.Station || !radar.Due(first) {
		return k.watcher.inForce(r.Station, first) == t.Station, nil
	}
	k.watcher.changed, k.watcher.learning = true, t.Key
	until := pipe.Forever
	if radar.MayBeLate(first) {
		err := k.tx.each(into(&until), `SELECT first_time FROM catalog_decisions WHERE first_time > $1 AND station = $2
			ORDER BY first_time LIMIT 1`, first, r.Station.Name)
		if err != nil {
			return false, err
		}
	}
	since := k.watcher.Sample(radar, k.catalog.Sample(t), until)
	if since == pipe.Forever {
		return radar.At(first) == t.Station, nil
	}
	wrong, err := k.records("t.first_time BETWEEN $1 AND $2 AND t.station = $3", since, r.Last, r.Station.Name)
	if err != nil {
		return false, err
	}
	wrong = slices.DeleteFunc(wrong, func(t Tracklet) bool { return t.Station.Place() != r.Station.Place() })
	return false, k.redo(wrong[max(0, len(wrong)-mostRedone):], r.Station, r.Last)
}

// learn takes what the fits that a sampled tracklet has led to say of the biases.
func (k *Keeper) learn(t *correlate.Tracklet, events []correlate.Event) {
	if k.watcher.learning != t.Key {
		return
	}
	for i := range events {
		if e := &events[i]; e.Tracklet != nil && e.Arc != nil {
			k.watcher.Learn(e.Arc, e.Tracklet.Epoch(), t.Detections[0].Time)
		}
	}
}
