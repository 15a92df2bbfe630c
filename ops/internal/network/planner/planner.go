// Package planner turns an expression over streams, or a CQL join, into paths by which a new item
// recomputes only what it changes. The method is that of section 4 of Kwan, Getta and Vossough.
package planner

import (
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/document"
)

// Stream is an input of a plan.
type Stream struct {
	Name   string
	Fields []network.Field
	network.Endpoint
	// Rows is the size of the window that an expression's aggregate functions are taken over, or zero.
	Rows int
}

// Streams gives the stream of a name.
type Streams func(name string) (*Stream, error)

type element = document.Element

// draft is a network that is being written.
type draft struct {
	types, ports, containers, paths []*element
	taken                           map[string]bool
}

// name gives a name that nothing else in the network has.
func (d *draft) name(wanted string) string {
	wanted = wanted[:min(len(wanted), 48)]
	if !document.IsName(wanted) {
		wanted = "part"
	}
	name := wanted
	for n := 2; d.taken[strings.ToLower(name)]; n++ {
		name = wanted + "_" + strconv.Itoa(n)
	}
	d.taken[strings.ToLower(name)] = true
	return name
}

func (d *draft) dataType(wanted string, fields []network.Field) string {
	e := document.New("DATA-TYPE", "NAME", d.name(wanted))
	for _, field := range fields {
		e.Add(document.New("FIELD", "NAME", field.Name, "TYPE", string(field.Kind)))
	}
	d.types = append(d.types, e)
	return e.Get("NAME")
}

func (d *draft) container(kind, wanted, dataType string, pairs ...string) *element {
	e := document.New(kind, append([]string{"NAME", d.name(wanted), "TYPE", dataType}, pairs...)...)
	d.containers = append(d.containers, e)
	return e
}

func (d *draft) path(wanted, dataType string) *element {
	e := document.New("PATH", "NAME", d.name(wanted), "TYPE", dataType)
	d.paths = append(d.paths, e)
	return e
}

// port pipes a stream into a new path.
func (d *draft) port(s *Stream, dataType string) *element {
	path := d.path(s.Name, dataType)
	d.ports = append(d.ports, document.New("PORT", "NAME", s.Name, "TYPE", dataType,
		"FILE", s.File, "IP", s.Address, "TO-PATH", path.Get("NAME")))
	return path
}

// fork ends a path with several sequences of operations. Each in turn gets its own copy of the item.
func (d *draft) fork(path *element, sequences [][]*element) {
	if len(sequences) == 1 {
		path.Add(sequences[0]...)
		return
	}
	fork := operation("copy")
	for i, sequence := range sequences {
		number := strconv.Itoa(i + 1)
		branch := d.path(path.Get("NAME")+"_"+number, path.Get("TYPE")).Add(sequence...)
		fork.Add(document.New("BRANCH", "OUTPUT", number, "TO-PATH", branch.Get("NAME")))
	}
	path.Add(fork)
}

func operation(name string, pairs ...string) *element {
	return document.New("OPERATION", append([]string{"NAME", name}, pairs...)...)
}

func get(container *element) *element { return document.New("GET", "NAME", container.Get("NAME")) }

func write(container *element, pairs ...string) *element {
	return operation("write", pairs...).Add(document.New("STORE", "NAME", container.Get("NAME")))
}

// network drops the containers that nobody reads, with their writes and their types, and gives what is left.
func (d *draft) network(comment string) *element {
	needed := map[string]bool{}
	for _, path := range d.paths {
		for _, op := range path.Children {
			for _, use := range op.Children {
				needed[use.Get("NAME")] = needed[use.Get("NAME")] || use.Name == "GET" || op.Get("RETRACT") != ""
			}
		}
	}
	unneeded := func(e *element) bool { return !needed[e.Get("NAME")] }
	for _, path := range d.paths {
		path.Children = slices.DeleteFunc(path.Children, func(op *element) bool {
			return slices.ContainsFunc(op.All("STORE"), unneeded)
		})
	}
	d.containers = slices.DeleteFunc(d.containers, unneeded)
	for _, e := range slices.Concat(d.containers, d.paths) {
		needed[e.Get("TYPE")] = true
	}
	root := document.New("NETWORK", "VERSION", document.Version).Add(document.Comments(comment))
	root.Add(slices.DeleteFunc(d.types, unneeded)...).Add(d.ports...)
	if len(d.containers) > 0 {
		root.Add(document.New("WINDOWS").Add(d.containers...))
	}
	return root.Add(d.paths...)
}
