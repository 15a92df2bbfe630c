package predict

import (
	"errors"
	"fmt"
	"slices"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/pipe"
)

// fleet is what the files of --primary hold.
type fleet struct {
	members  []*ephemerisrow.Member // those that come with an orbit
	ids      []string               // those that are only named
	warnings []string
}

// readFleet gives nil if there are no files. The roster is an empty one, with the options to use.
func readFleet(paths []string, roster ephemerisrow.Roster) (*fleet, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	f := new(fleet)
	warn := func(message string) { f.warnings = append(f.warnings, message) }
	for _, path := range paths {
		idColumn, rows := -1, 0
		open := func(schema pipe.Schema) error {
			if schema.Index("x") < 0 && schema.Index("mean_motion") < 0 {
				if idColumn = schema.Index("object_id"); idColumn >= 0 {
					return nil
				}
			}
			return roster.Open(schema)
		}
		err := input.EachRow(path, formats.Origin{Warn: warn}, open, func(row pipe.Row, stamp pipe.Stamp) error {
			if rows++; idColumn < 0 {
				return roster.Add(row, stamp.Place)
			}
			f.ids = append(f.ids, string(row.Cell(idColumn)))
			return nil
		})
		if err != nil {
			return nil, err
		} else if rows == 0 {
			return nil, errors.New("--primary " + path + " has no object")
		}
	}
	f.members = roster.Members(warn)
	return f, nil
}

// join gives the fleet and the rest together, and which are the fleet's. The fleet's own orbit of an object replaces that
// among the rest, which it would otherwise meet.
func (f *fleet) join(rest []*ephemerisrow.Member, warn func(string)) ([]*ephemerisrow.Member, map[*ephemerisrow.Member]bool) {
	for _, message := range f.warnings {
		warn(message)
	}
	primary, ownID, ownName := map[*ephemerisrow.Member]bool{}, map[string]bool{}, map[string]bool{}
	for _, m := range f.members {
		primary[m], ownID[ephemerisrow.Key(m.ID)] = true, true
		for _, name := range m.Names() {
			ownName[name] = true
		}
	}
	all := slices.Concat(f.members, slices.DeleteFunc(rest, func(m *ephemerisrow.Member) bool {
		return ownName[ephemerisrow.Key(m.ID)] || slices.ContainsFunc(m.Names(), func(name string) bool { return ownID[name] })
	}))
	slices.SortStableFunc(all, ephemerisrow.CompareMembers)
	byName := map[string]*ephemerisrow.Member{}
	for _, m := range all {
		for _, name := range m.Names() {
			byName[name] = m
		}
	}
	for _, id := range f.ids {
		if m := byName[ephemerisrow.Key(id)]; m != nil {
			primary[m] = true
		} else {
			warn(fmt.Sprintf("the primary object %s is not screened: the input has no orbit for it", id))
		}
	}
	return all, primary
}
