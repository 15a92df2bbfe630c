// Package stations reads the file of radar sites, and holds the flags by which every command names it.
package stations

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// Flags is embedded in a command's options.
type Flags struct {
	Stations string `required:"" placeholder:"FILE" help:"Sites: station, latitude, longitude, height_m or x, y, z; optional sigma_*, bias_*, refraction."`
	Station  string `placeholder:"NAME" help:"The station of rows that name none."`
}

// Table is the stations of one file. It never changes, so it is safe to share.
type Table struct {
	// All are in the order of the file.
	All []*measure.Station
	// Chosen is the one that --station names, or nil.
	Chosen *measure.Station

	file    string
	records []input.Record // in the order of All
	byName  map[string]*measure.Station
}

// Table reads the stations file.
func (f *Flags) Table() (*Table, error) {
	table, err := Read(f.Stations)
	if err != nil || f.Station == "" {
		return table, err
	}
	if table.Chosen, err = table.Find([]byte(f.Station)); err != nil {
		return nil, pipe.Usagef("--station: %w", err)
	}
	return table, nil
}

// Read reads a stations file, in any format that a stream can have.
func Read(path string) (*Table, error) {
	return read(path, formats.Stations)
}

func read(path string, expected formats.Expected) (*Table, error) {
	records, err := input.ReadRecords(path, formats.ReadOptions{Expect: expected}, checkSiteHeader)
	if err != nil {
		return nil, err
	}
	rows, err := input.Decode[siteRow](records...)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s lists no station", path)
	}
	t := &Table{file: path, records: records, byName: map[string]*measure.Station{}}
	for i, row := range rows {
		station, err := row.station(records[i])
		if err != nil {
			return nil, err
		}
		key := nameKey(row.Name)
		if t.byName[key] != nil {
			return nil, records[i].Errorf("station", "%q is listed twice", row.Name)
		}
		t.All, t.byName[row.Name], t.byName[key] = append(t.All, station), station, station
	}
	return t, nil
}

// nameKey is the same for a name in any letter case, and however its accents are encoded.
func nameKey(name string) string { return strings.ToLower(norm.NFKC.String(name)) }

var errUnnamed = errors.New("no station is named: give a station column, or --station NAME")

// Find gives the station that a cell names, in any letter case. An empty cell means the chosen one.
func (t *Table) Find(name []byte) (*measure.Station, error) {
	if len(name) == 0 {
		if t.Chosen == nil {
			return nil, errUnnamed
		}
		return t.Chosen, nil
	}
	if station := t.byName[string(name)]; station != nil {
		return station, nil
	}
	if station := t.byName[nameKey(string(name))]; station != nil {
		return station, nil
	}
	names := make([]string, len(t.All))
	for i, station := range t.All {
		names[i] = station.Name
	}
	nearest := strings.Join(pipe.Nearest(string(name), names), ", ")
	return nil, fmt.Errorf("%s has no station %q; nearest: %s", t.file, name, nearest)
}
