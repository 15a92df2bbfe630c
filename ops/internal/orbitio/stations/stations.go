// Package stations reads the file of radar sites, and holds the flags by which every command names it.
package stations

import (
	"errors"
	"fmt"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// Flags is embedded in a command's options.
type Flags struct {
	Stations string `required:"" placeholder:"FILE" help:"The sites: station, latitude, longitude, height_m, and optionally sigma_*, bias_* and refraction."`
	Station  string `placeholder:"NAME" help:"The station of rows that name none."`
}

// Table is the stations of one file. It never changes, so it is safe to share.
type Table struct {
	// All are in the order of the file.
	All []*measure.Station
	// Chosen is the one that --station names, or nil.
	Chosen *measure.Station

	file   string
	byName map[string]*measure.Station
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
	return read(path, checkHeader, func(*cells, *measure.Station) {})
}

// read calls more with each row, for the cells that are not the station's.
func read(path string, check func(pipe.Schema) error, more func(*cells, *measure.Station)) (*Table, error) {
	table := &Table{file: path, byName: map[string]*measure.Station{}}
	var schema pipe.Schema
	err := input.EachRow(path, formats.Origin{},
		func(header pipe.Schema) error {
			schema = header
			return check(header)
		},
		func(row pipe.Row, stamp pipe.Stamp) error { return table.addRow(schema, row, stamp.Place, more) })
	if err != nil {
		return nil, err
	}
	if len(table.All) == 0 {
		return nil, fmt.Errorf("%s lists no station", path)
	}
	return table, nil
}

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
	if station := t.byName[strings.ToLower(string(name))]; station != nil {
		return station, nil
	}
	names := make([]string, len(t.All))
	for i, station := range t.All {
		names[i] = station.Name
	}
	return nil, fmt.Errorf("%s has no station %q; nearest: %s", t.file, name, strings.Join(pipe.Nearest(string(name), names), ", "))
}

func (t *Table) add(station *measure.Station) error {
	lower := strings.ToLower(station.Name)
	if t.byName[lower] != nil {
		return fmt.Errorf("%q is listed twice", station.Name)
	}
	t.All, t.byName[station.Name], t.byName[lower] = append(t.All, station), station, station
	return nil
}
