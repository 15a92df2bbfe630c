package catalog

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/watch"
	"orbpipe/pipe"
)

// DefaultSilence is how long a station may go without a tracklet.
const DefaultSilence = 24 * time.Hour

// StationHealth is what the catalogue knows of a station.
type StationHealth struct {
	// Station has the biases and sigmas that are in use now.
	*measure.Station
	Status watch.Status
	// Reason is empty if the status is watch.OK.
	Reason string
	// Unstated is as watch.Radar.Unstated gives it.
	Unstated string
	// Noise is the scatter of each kind within its latest passes, or zero where they are too few.
	Noise measure.Values
	// Stepped is when a bias last stepped, or pipe.NoTime.
	Stepped   pipe.Time
	Tracklets int
	// Last is the time of its latest detection, and PendingShare that of its tracklets in the day up to then.
	Last         pipe.Time
	PendingShare float64
}

// Stations gives those that have tracklets, by name. One is silent if its last lies more than so long before a time,
// where pipe.NoTime stands for that of the catalogue's newest tracklet.
func (v *View) Stations(at pipe.Time, silence time.Duration) ([]StationHealth, error) {
	stations, err := v.stations()
	if at == pipe.NoTime {
		for i := range stations {
			at = max(at, stations[i].Last)
		}
	}
	for i := range stations {
		if s := &stations[i]; at.Sub(s.Last) > silence {
			s.Status, s.Reason = watch.Silent, fmt.Sprintf("it has sent nothing for %.1f hours", at.Sub(s.Last).Hours())
		}
	}
	return stations, v.store.fault(err)
}

func (v *View) stations() (stations []StationHealth, err error) {
	network, err := v.tx.network()
	if err != nil {
		return nil, err
	}
	var firsts []pipe.Time // of each one's latest tracklet
	err = v.tx.each(func(rows *sql.Rows) error {
		s, first := StationHealth{Station: new(measure.Station), Status: watch.OK, Stepped: pipe.NoTime}, pipe.NoTime
		err := rows.Scan(&s.Name, &s.Tracklets, &first, &s.Last)
		stations, firsts = append(stations, s), append(firsts, first)
		return err
	}, "SELECT station, count(*), max(first_time), max(last_time) FROM catalog_decisions GROUP BY station")
	for i := 0; err == nil && i < len(stations); i++ {
		err = v.describe(&stations[i], firsts[i], network)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(stations, func(a, b StationHealth) int { return strings.Compare(a.Name, b.Name) })
	return stations, nil
}

// describe completes a station by its latest tracklet, which began at a time.
func (v *View) describe(s *StationHealth, first pipe.Time, network *watch.Network) error {
	var definition string
	var recent, joined float64
	err := v.tx.each(into(&recent, &joined, &definition), `SELECT count(*), count(object),
		(SELECT definition FROM catalog_decisions t JOIN catalog_sites s ON s.id = t.site
			WHERE first_time = $3 AND station = $1 ORDER BY t.id DESC LIMIT 1)
		FROM catalog_decisions WHERE first_time BETWEEN $2 AND $3 AND station = $1`, s.Name, first.Add(-24*time.Hour), first)
	if err != nil {
		return err
	}
	s.PendingShare = 1 - joined/recent
	if s.Station, err = unpackStation(definition); err != nil {
		return err
	}
	if radar := network.Owner(s.Era); radar != nil {
		s.Station, s.Noise = radar.Estimate(), radar.Noise()
		s.Status, s.Reason = radar.Status()
		s.Unstated = radar.Unstated()
		if radar.Before != nil {
			s.Stepped = radar.Stepped
		}
	}
	return nil
}
