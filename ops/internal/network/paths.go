package network

import (
	"fmt"
	"slices"
	"strings"

	"orbpipe/ops/internal/network/document"
)

// mostOperations bounds the expansion of modules that call modules.
const mostOperations = 5000

// walk compiles one PATH element. A command, a module or a write with RETRACT splits it: what follows becomes a Path
// of its own.
type walk struct {
	*compiler
	scope *scope
	name  string
	path  *Path
	item  *Type               // of the item at this point; nil after a fault
	rest  []*document.Element // the elements still to compile
}

func (c *compiler) paths(s *scope, parent *document.Element) {
	for _, e := range parent.All("PATH") {
		path := s.paths[e.Get("NAME")]
		w := &walk{compiler: c, scope: s, name: path.Name, path: path, item: path.Type}
		w.rest = e.All("OPERATION", "OUTPUT")
		for len(w.rest) > 0 && w.item != nil {
			w.element(w.take())
		}
	}
}

func (w *walk) take() *document.Element {
	e := w.rest[0]
	w.rest = w.rest[1:]
	return e
}

func (w *walk) element(e *document.Element) {
	w.expanded++
	switch {
	case w.expanded > mostOperations:
		w.Addf(1, "the network has more than %d operations", mostOperations)
		w.item = nil
	case e.Name == "OUTPUT":
		w.output(e)
	case w.isCommand(e):
		w.command(e)
	case e.Get("USER") != "true" && w.modules[e.Get("NAME")] != nil:
		w.call(e, w.modules[e.Get("NAME")])
	default:
		w.elementary(e)
	}
}

func (w *walk) add(op Op, e *document.Element) *Step {
	step := &Step{Op: op, Name: e.Get("NAME"), Comment: e.Comment(), Line: e.Line, In: w.item, Out: w.item}
	w.path.Steps = append(w.path.Steps, step)
	return step
}

// split starts a path for what follows an element.
func (w *walk) split(e *document.Element, t *Type) *Path {
	w.path, w.item = w.newPath(fmt.Sprintf("%s/after-%s", w.name, e.Get("NAME")), e.Line, t), t
	return w.path
}

// only refuses the attributes and children of an operation that are not listed.
func (w *walk) only(e *document.Element, allowed string) {
	names := strings.Fields(allowed + " NAME USER COMMENTS BRANCH")
	for _, attribute := range e.Attributes {
		if !slices.Contains(names, attribute.Name) {
			w.Addf(e.Line, "%s takes no %s", e.Get("NAME"), attribute.Name)
		}
	}
	for _, child := range e.Children {
		if !slices.Contains(names, child.Name) {
			w.Addf(child.Line, "%s takes no %s", e.Get("NAME"), child.Name)
		}
	}
}

// resultType gives the TYPE of an operation, or else that of the item. It is nil after a fault.
func (w *walk) resultType(e *document.Element) *Type {
	if e.Get("TYPE") == "" {
		return w.item
	}
	return find(w.compiler, w.types, "data type", e, "TYPE")
}

// branches joins an operation's outputs to their paths.
func (w *walk) branches(step *Step, e *document.Element, outputs int) {
	for _, child := range e.All("BRANCH") {
		to := find(w.compiler, w.scope.paths, "path", child, "TO-PATH")
		switch number := count(child, "OUTPUT", 1); {
		case to == nil:
		case number == 1 || e.Get("NAME") == "copy":
			step.Passed = append(step.Passed, w.branch(step.Out, to, child.Line))
		case number <= outputs:
			step.Failed = append(step.Failed, w.branch(step.In, to, child.Line))
		default:
			w.Addf(child.Line, "%s has no output %d", e.Get("NAME"), number)
		}
	}
}

func (w *walk) output(e *document.Element) {
	if len(e.Attributes) > 1 {
		w.Addf(e.Line, "an OUTPUT has at most one of FILE, IP, TO-PATH and NUMBER")
	}
	step := w.add(Copy, e)
	step.Name = "output"
	var paths []*Path
	switch {
	case e.Get("TO-PATH") != "":
		paths = append(paths, find(w.compiler, w.scope.paths, "path", e, "TO-PATH"))
	case e.Get("NUMBER") != "" && w.scope.outputs == nil:
		w.Addf(e.Line, "only the outputs of a module have a NUMBER")
	case e.Get("NUMBER") != "":
		paths = w.scope.outputs[count(e, "NUMBER", 1)]
	default:
		step.Op, step.Exit = Emit, w.exitTo(e, &Exit{Line: e.Line, Type: w.item})
	}
	for _, path := range paths {
		step.Passed = append(step.Passed, w.branch(w.item, path, e.Line))
	}
}

// exitTo gives the exit for an OUTPUT's endpoint: the one given, unless the endpoint has one already.
func (w *walk) exitTo(e *document.Element, exit *Exit) *Exit {
	target := w.endpoint(e)
	earlier := w.targets[target]
	switch {
	case earlier == nil:
		exit.Target, w.targets[target] = &target, exit
		return exit
	case earlier.Command != nil || exit.Command != nil:
		w.Addf(e.Line, "line %d writes there already, and the results of a command need an output of their own",
			earlier.Line)
	case !slices.Equal(earlier.Type.Fields, exit.Type.Fields):
		w.Addf(e.Line, "wrong type for this output: line %d writes %v there, and this %v",
			earlier.Line, earlier.Type.Fields, exit.Type.Fields)
	}
	return earlier
}

func (w *walk) isCommand(e *document.Element) bool {
	name := e.Get("NAME")
	return e.Name == "OPERATION" && e.Get("USER") != "true" && w.modules[name] == nil &&
		(operations()[name].build == nil || len(e.All("ARG")) > 0)
}

// command compiles consecutive orbpipe commands as one chain.
func (w *walk) command(e *document.Element) {
	step := w.add(Emit, e)
	step.Exit = &Exit{Line: e.Line, Type: w.item, Command: w.words(e)}
	for e.Get("TYPE") == "" && len(e.All("BRANCH")) == 0 && len(w.rest) > 0 && w.isCommand(w.rest[0]) {
		e = w.take()
		step.Exit.Command = slices.Concat(step.Exit.Command, []string{"then"}, w.words(e))
	}
	if e.Get("TYPE") != "" {
		w.results(e, step.Exit)
		return
	}
	if len(w.rest) > 0 && w.rest[0].Name == "OUTPUT" && w.rest[0].Get("TO-PATH")+w.rest[0].Get("NUMBER") == "" {
		w.exitTo(w.take(), step.Exit)
	}
	if len(w.rest) > 0 || len(e.All("BRANCH")) > 0 {
		w.Addf(e.Line, "%s needs the TYPE of its results, unless they go straight to an OUTPUT", e.Get("NAME"))
	}
	w.item = nil
}

func (w *walk) words(e *document.Element) []string {
	args := []string{e.Get("NAME")}
	for _, arg := range e.All("ARG") {
		args = append(args, arg.Text)
	}
	if err := w.commands(args); err != nil {
		w.Addf(e.Line, "%v", err)
		w.rest = nil
	} else {
		w.only(e, "TYPE ARG")
	}
	return args
}

// results starts the stage that reads a command's results.
func (w *walk) results(e *document.Element, exit *Exit) {
	w.item = w.resultType(e)
	if w.item == nil {
		return
	}
	port := &Port{Name: e.Get("NAME"), Line: e.Line, Type: w.item, To: &Branch{Path: w.split(e, w.item)}}
	exit.Results = &Stage{Ports: []*Port{port}, ByArrival: true, Clock: w.item.Wire().Clock.Exact()}
	w.branches(w.add(Copy, e), e, 1)
}

// call expands a module, with names of its own for its paths and containers.
func (w *walk) call(e, module *document.Element) {
	w.only(e, "TYPE BIND")
	if slices.Contains(w.scope.within, module) {
		w.Addf(e.Line, "module %s calls itself, which cannot end", e.Get("NAME"))
		w.item = nil
		return
	}
	w.used = append(w.used, module)
	inner := newScope(fmt.Sprintf("%s%d/", e.Get("NAME"), len(w.used)))
	inner.within, inner.outputs = append(slices.Clone(w.scope.within), module), map[int][]*Path{}
	w.bind(e, module, inner)
	w.declareIn(inner, module)
	for _, child := range e.All("BRANCH") {
		number := count(child, "OUTPUT", 1)
		if number > 1 && !hasOutput(module, number) {
			w.Addf(child.Line, "%s has no output %d", e.Get("NAME"), number)
		}
		to := find(w.compiler, w.scope.paths, "path", child, "TO-PATH")
		inner.outputs[number] = append(inner.outputs[number], to)
	}
	entry, result := find(w.compiler, inner.paths, "path", module, "TO-PATH"), w.resultType(e)
	if w.Err() != nil {
		w.item = nil
		return
	}
	w.add(Copy, e).Passed = []*Branch{w.branch(w.item, entry, e.Line)}
	if len(w.rest) > 0 {
		if !hasOutput(module, 1) {
			w.Addf(e.Line, "%s has no output 1, so nothing can follow it", e.Get("NAME"))
		}
		inner.outputs[1] = append(inner.outputs[1], w.split(e, result))
	}
	w.paths(inner, module)
}

func hasOutput(module *document.Element, number int) bool {
	numbered := func(output *document.Element) bool { return count(output, "NUMBER", 0) == number }
	return slices.ContainsFunc(module.All("PATH"), func(path *document.Element) bool {
		return slices.ContainsFunc(path.All("OUTPUT"), numbered)
	})
}

func (w *walk) bind(e, module *document.Element, inner *scope) {
	parameters, bound := map[string]*document.Element{}, map[string]bool{}
	for _, parameter := range module.All("PARAMETER") {
		declare(w.compiler, parameters, parameter, parameter)
	}
	for _, bind := range e.All("BIND") {
		declare(w.compiler, bound, bind, true)
		parameter := find(w.compiler, parameters, "parameter", bind, "NAME")
		switch {
		case parameter == nil:
		case parameter.Get("KIND") == "path":
			inner.paths[bind.Get("NAME")] = find(w.compiler, w.scope.paths, "path", bind, "TO")
		default:
			inner.containers[bind.Get("NAME")] = find(w.compiler, w.scope.containers, "container", bind, "TO")
		}
	}
	for _, parameter := range module.All("PARAMETER") {
		if !bound[parameter.Get("NAME")] {
			w.Addf(e.Line, "%s needs a BIND for its parameter %s", e.Get("NAME"), parameter.Get("NAME"))
		}
	}
}
