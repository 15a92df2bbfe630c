package network

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/io/socket"
	"orbpipe/ops/internal/network/document"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Commands checks the words of an orbpipe command.
type Commands func(args []string) error

// Compile checks a document that keeps to the grammar. Warnings are about what is harmless, but likely a mistake.
func Compile(root *document.Element, file string, commands Commands) (n *Network, warnings error, err error) {
	c := &compiler{
		Faults: &document.Faults{File: file}, warnings: &document.Faults{File: file}, commands: commands,
		network: &Network{File: file, Root: root, Name: cmp.Or(root.Get("NAME"), "network"), Comment: root.Comment()},
		types:   map[string]*Type{}, modules: map[string]*document.Element{}, targets: map[Endpoint]*Exit{},
	}
	for _, e := range root.All("DATA-TYPE") {
		declare(c, c.types, e, c.dataType(e))
	}
	for _, e := range root.All("MODULE") {
		declare(c, c.modules, e, e)
		if operations()[e.Get("NAME")].build != nil {
			c.Addf(e.Line, "%s is an elementary operation, so a module needs another name", e.Get("NAME"))
		}
	}
	top := newScope("")
	c.declareIn(top, root)
	if c.Err() != nil {
		return nil, nil, c.Err()
	}
	first := &Stage{ByArrival: root.Get("ORDER") == "arrival"}
	c.network.Stages = []*Stage{first}
	c.ports(first, root, top)
	c.paths(top, root)
	if c.Err() == nil {
		c.analyse()
	}
	for name, e := range c.modules {
		if !slices.Contains(c.used, e) {
			c.warnings.Addf(e.Line, "module %s is never used, and so is not checked", name)
		}
	}
	return c.network, c.warnings.Err(), c.Err()
}

type compiler struct {
	*document.Faults
	warnings *document.Faults
	commands Commands
	network  *Network

	types      map[string]*Type
	modules    map[string]*document.Element
	used       []*document.Element // a module for each call
	targets    map[Endpoint]*Exit
	allPaths   []*Path
	containers []*Container
	expanded   int // operations so far, in all calls of modules
}

// scope holds the names of the network, or of one call of a module.
type scope struct {
	prefix     string
	paths      map[string]*Path
	containers map[string]*Container
	outputs    map[int][]*Path     // of a module, by number
	within     []*document.Element // the modules being expanded
}

func newScope(prefix string) *scope {
	return &scope{prefix: prefix, paths: map[string]*Path{}, containers: map[string]*Container{}}
}

func declare[T any](c *compiler, names map[string]T, e *document.Element, value T) {
	name := e.Get("NAME")
	if _, taken := names[name]; taken {
		c.Addf(e.Line, "the name %s is taken already", name)
		return
	}
	names[name] = value
}

// find looks up the name in an attribute. If that is unknown, it records a fault and gives nil.
func find[T any](c *compiler, names map[string]*T, what string, e *document.Element, attribute string) *T {
	name := e.Get(attribute)
	if names[name] == nil {
		c.Addf(e.Line, "there is no %s %q%s", what, name, nearest(name, slices.Sorted(maps.Keys(names))))
	}
	return names[name]
}

// nearest ends the message about an unknown name with the known ones that are most like it.
func nearest(name string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	return "; nearest: " + strings.Join(pipe.Nearest(name[:min(len(name), 64)], known), ", ")
}

func (c *compiler) dataType(e *document.Element) *Type {
	t := &Type{Name: e.Get("NAME"), Comment: e.Comment()}
	for _, child := range e.All("FIELD") {
		t.Fields = append(t.Fields, Field{child.Get("NAME"), Kind(child.Get("TYPE"))})
	}
	c.checkFields(t, e.Line)
	c.network.Types = append(c.network.Types, t)
	return t
}

const mostFields = 1000

func (c *compiler) checkFields(t *Type, line int) {
	if len(t.Fields) == 0 || len(t.Fields) > mostFields {
		c.Addf(line, "an item has from 1 to %d fields", mostFields)
		return
	}
	for i, field := range t.Fields {
		switch {
		case slices.ContainsFunc(t.Fields[:i], func(f Field) bool { return strings.EqualFold(f.Name, field.Name) }):
			c.Addf(line, "two fields are named %s", field.Name)
		case strings.Contains(field.Name, ".") || field.Name == pipe.OpColumn || field.Name == pipe.OpTimeColumn:
			c.Addf(line, "a field cannot be named %q: op, op_time and names with a point have other uses", field.Name)
		}
	}
	wire := t.Wire()
	if at := wire.TimeIndex(); at >= 0 {
		if kind := t.Fields[at].Kind; kind == Text || (kind == Time) != (wire.Clock == pipe.ISO) {
			c.Addf(line, "%s is the timestamp, so it cannot be %s: time and epoch are of type time, "+
				"and mjd and ts are numbers", wire.Timestamp, kind)
		}
	}
}

// declareIn adds to a scope the containers and paths of the network or of a module.
func (c *compiler) declareIn(s *scope, parent *document.Element) {
	for _, windows := range parent.All("WINDOWS") {
		for _, e := range slices.Concat(windows.All("WINDOW"), windows.All("MATERIALIZATION")) {
			declare(c, s.containers, e, c.container(s, e))
		}
	}
	for _, e := range parent.All("PATH") {
		path := c.newPath(s.prefix+e.Get("NAME"), e.Line, find(c, c.types, "data type", e, "TYPE"))
		path.declared = true
		declare(c, s.paths, e, path)
	}
}

func (c *compiler) newPath(name string, line int, t *Type) *Path {
	path := &Path{Name: name, Line: line, Type: t}
	c.allPaths = append(c.allPaths, path)
	return path
}

func (c *compiler) container(s *scope, e *document.Element) *Container {
	w := &Container{Name: s.prefix + e.Get("NAME"), Line: e.Line, Window: e.Name == "WINDOW", Rows: count(e, "ROWS", 0)}
	w.Type, c.containers = find(c, c.types, "data type", e, "TYPE"), append(c.containers, w)
	if e.Get("KEEP") == "latest" {
		w.Rows = 1
	}
	if text := e.Get("RANGE"); text != "" {
		var err error
		if w.Range, err = expr.ParseWith(text, (*expr.Parser).Duration); err != nil || w.Range <= 0 {
			c.Addf(e.Line, "RANGE is %q, but must be a duration such as 60s", text)
		}
	}
	if w.Window && (e.Get("ROWS") == "") == (e.Get("RANGE") == "") {
		c.Addf(e.Line, "a window has either ROWS or a RANGE")
	}
	w.sortedBy, w.better = e.Get("LARGEST"), ">"
	if w.sortedBy == "" {
		w.sortedBy, w.better = e.Get("SMALLEST"), "<"
	}
	if w.sortedBy != "" && (w.Rows == 0 || w.better == ">" && e.Get("SMALLEST") != "") {
		c.Addf(e.Line, "a sorted window has ROWS, and either LARGEST or SMALLEST")
	}
	return w
}

// count reads an optional attribute, which the grammar has checked to be a whole number.
func count(e *document.Element, attribute string, otherwise int) int {
	if n, err := strconv.Atoi(e.Get(attribute)); err == nil {
		return n
	}
	return otherwise
}

func (c *compiler) endpoint(e *document.Element) Endpoint {
	end := Endpoint{File: e.Get("FILE")}
	if end.File == "-" {
		end.File = ""
	}
	if strings.Contains(end.File, "://") {
		c.Addf(e.Line, "FILE names a file; a socket is IP=\"HOST:PORT\"")
	}
	if ip := e.Get("IP"); ip != "" {
		var err error
		if end.Address, err = socket.Address(ip); err != nil || e.Get("FILE") != "" {
			c.Addf(e.Line, "IP is HOST:PORT, such as 127.0.0.1:9000, and does not go with FILE")
		}
	}
	return end
}

func (c *compiler) ports(stage *Stage, root *document.Element, s *scope) {
	if len(root.All("PORT")) == 0 {
		c.Addf(root.Line, "a network needs a PORT")
	}
	for i, e := range root.All("PORT") {
		p := &Port{
			Name: cmp.Or(e.Get("NAME"), "port"+strconv.Itoa(i+1)), Line: e.Line,
			Type: find(c, c.types, "data type", e, "TYPE"), Endpoint: c.endpoint(e),
			Listen: e.Get("MODE") != "connect", Once: e.Get("ONCE") == "true",
		}
		if e.Get("IP") == "" && e.Get("MODE")+e.Get("ONCE") != "" {
			c.Addf(e.Line, "MODE and ONCE go with IP")
		}
		for _, other := range stage.Ports {
			if other.Name == p.Name {
				c.Addf(e.Line, "the name %s is taken already", p.Name)
			} else if other.IsStandard() && p.IsStandard() {
				c.Addf(e.Line, "port %s reads standard input already; give this one a FILE or an IP", other.Name)
			}
		}
		stage.Ports = append(stage.Ports, p)
		if p.Type != nil {
			p.To = c.branch(p.Type, find(c, s.paths, "path", e, "TO-PATH"), e.Line)
			c.addClock(stage, p)
		}
	}
}

func (c *compiler) addClock(stage *Stage, p *Port) {
	switch clock := p.Type.Wire().Clock.Exact(); {
	case clock == pipe.NoClock && p.Address != "":
		c.Addf(p.Line, "the items of a socket need a timestamp: a field time, mjd, ts or epoch")
	case clock != pipe.NoClock && stage.Clock != pipe.NoClock && clock != stage.Clock:
		c.Addf(p.Line, "one port is stamped with dates and another with plain seconds, so their times cannot be compared")
	default:
		stage.Clock = cmp.Or(stage.Clock, clock)
	}
}

// branch checks that items of a type fit a path, and connects them to it. It gives nil if the path is nil.
func (c *compiler) branch(from *Type, to *Path, line int) *Branch {
	if to == nil {
		return nil
	}
	fields, err := from.pick(to.Type)
	if err != nil {
		c.Addf(line, "wrong type for path %s: %v", to.Name, err)
	}
	return &Branch{Path: to, Fields: fields}
}
