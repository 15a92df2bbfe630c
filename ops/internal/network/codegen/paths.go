package codegen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
)

// item is the code of a struct, or of a pointer to one.
type item struct {
	code      string
	of        *goStruct
	isPointer bool
}

func (i item) pointer() string {
	if i.isPointer {
		return i.code
	}
	return "&" + i.code
}

func (i item) values() []string {
	var values []string
	for _, field := range i.of.fields {
		values = append(values, i.code+"."+field)
	}
	return values
}

// block is the body of a function that is being written.
type block struct {
	*stageCode
	code  strings.Builder
	item  item
	sign  string
	loops int // still open: the rest of the path runs once for each result
}

func (b *block) line(format string, args ...any) { fmt.Fprintf(&b.code, format+"\n", args...) }

func (s *stageCode) path(path *network.Path) {
	b := &block{stageCode: s, sign: "1", item: item{"item", s.structOf(path.Type, path.Name+" item"), true}}
	parameters := "item *" + b.item.of.name
	if path.Signed {
		b.sign, parameters = "sign", parameters+", sign int"
	}
	for _, step := range path.Steps {
		if step.Op == network.Copy && len(step.Passed) == 0 {
			continue
		}
		if b.code.Len() > 0 {
			b.line("")
		}
		b.code.WriteString(comment(fmt.Sprintf("Line %d: %s. %s", step.Line, step.Label(), step.Comment)))
		b.step(step, path.Signed)
		for _, branch := range step.Passed {
			b.branch(branch, b.item)
		}
	}
	s.paths.WriteString(comment(s.methods[path] + " is the path " + path.Name + ". " + path.Comment))
	fmt.Fprintf(&s.paths, "func (s *%s) %s(%s) {\n%s%s}\n\n", s.name, s.methods[path], parameters, &b.code, strings.Repeat("}\n", b.loops))
}

// build sets a new item to some values.
func (b *block) build(of *goStruct, name string, values []string) item {
	built := item{code: b.field("item", name, of.name), of: of}
	b.line("%s = %s{", built.code, of.name)
	for i, value := range values {
		b.line("%s: %s,", of.fields[i], value)
	}
	b.line("}")
	return built
}

// as gives a pointer to an item as another type, with these of its fields or, for nil, with all.
func (b *block) as(from item, to *goStruct, fields []int) string {
	switch {
	case fields != nil:
		var values []string
		for _, i := range fields {
			values = append(values, from.values()[i])
		}
		return b.build(to, to.name, values).pointer()
	case from.of != to:
		return "(*" + to.name + ")(" + from.pointer() + ")"
	default:
		return from.pointer()
	}
}

func (b *block) branch(branch *network.Branch, from item) {
	to, method := b.structOf(branch.Path.Type, branch.Path.Name+" item"), "s."+b.methods[branch.Path]
	argument := b.as(from, to, branch.Fields)
	if branch.Deferred {
		if !branch.Path.Signed {
			method = fmt.Sprintf("func(item *%s, _ int) { %s(item) }", to.name, method)
		}
		queue := b.field("later", branch.Path.Name, "func(*"+to.name+", int)")
		b.setUp("%s = container.Defer(&s.Schedule, %s, %s)", queue, to.copier(), method)
		method = queue
	}
	if branch.Deferred || branch.Path.Signed {
		argument += ", " + b.sign
	}
	b.line("%s(%s)", method, argument)
}

// scope gives what a step's expressions see: the item, and the container's item that w is at.
func (b *block) scope(step *network.Step) *scope {
	values := b.item.values()
	if step.Container != nil {
		values = append(values, item{code: "w.Item", of: b.structOf(step.Container.Type, "")}.values()...)
	}
	return b.newScope(step.Line, step.Schema, values)
}

func (b *block) step(step *network.Step, signed bool) {
	switch step.Op {
	case network.Write:
		b.write(step, signed)
	case network.SortedWrite:
		b.sortedWrite(step)
	case network.Filter, network.Extreme, network.Find:
		b.choose(step)
	case network.Compute:
		b.compute(step)
	case network.Aggregate:
		b.aggregate(step)
	case network.User:
		b.user(step)
	case network.Emit:
		b.item.of.written = true
		b.line("%s.write(%s, %s)", b.item.code, b.outputs[step.Exit], b.sign)
	}
}

func (b *block) write(step *network.Step, signed bool) {
	w, held, of := step.Container, b.containers[step.Container], b.structOf(step.Container.Type, "")
	stored := b.as(b.item, of, step.Fields)
	switch {
	case signed:
		if of.keyed = true; b.wholes[w] == "" {
			b.wholes[w] = b.field("whole", w.Name, "*container.Index["+of.name+"]")
			b.setUp("%s = %s.Index(keyOf%s)", b.wholes[w], held, of.name)
		}
		b.line("%s.Change(sign, %s)", b.wholes[w], stored)
		return
	case w.Range > 0:
		b.line("%s.AddUntil(%s, s.Now.Add(%d)) // %s", held, stored, w.Range, w.Range)
		return
	case w.Retracts != nil:
		b.line("if %s.Len() == %d {\ns.%s(%[1]s.Take(%[1]s.First()), -1)\n}", held, w.Rows, b.methods[w.Retracts.Path])
	case w.Rows > 0:
		b.line("if %s.Len() == %d {\n%[1]s.Take(%[1]s.First())\n}", held, w.Rows)
	}
	b.line("%s.Add(%s)", held, stored)
}

func (b *block) sortedWrite(step *network.Step) {
	held, names := b.containers[step.Container], b.scope(step)
	b.line("if %s {\nw := %s.First()", names.holds(step.Guard), held)
	b.line("for w != nil && %s != expr.True {\nw = w.Next()\n}", names.truth(step.Where))
	b.line("%s.Insert(%s, w)", held, b.as(b.item, b.structOf(step.Container.Type, ""), step.Fields))
	b.line("if %s.Len() > %d {\n%[1]s.Take(%[1]s.Last())\n}\n}", held, step.Container.Rows)
}

// loop opens a loop over the container's items that may match, for as long as a condition also holds.
func (b *block) loop(step *network.Step, while string) {
	held, of := b.containers[step.Container], b.structOf(step.Container.Type, "")
	if len(step.Keys) == 0 {
		b.line("for w := %s.First(); w != nil%s; w = w.Next() {", held, while)
		return
	}
	index := b.field("index", strconv.Itoa(step.Line), "*container.Index["+of.name+"]")
	key := b.field("key", strconv.Itoa(step.Line), "[]byte")
	own, other := key+"[:0]", "key"
	for _, pair := range step.Keys {
		word := formOf(of.Fields[pair[1]].Kind).word
		own, other = fmt.Sprintf("edge.%sKey(%s, %s)", word, own, b.item.values()[pair[0]]), fmt.Sprintf("edge.%sKey(%s, item.%s)", word, other, of.fields[pair[1]])
	}
	b.setUp("%s = %s.Index(func(key []byte, item *%s) []byte { return %s })", index, held, of.name, other)
	b.line("%s = %s\nfor w := %s.Find(%[1]s); w != nil%[4]s; w = %[3]s.Next(w) {", key, own, index, while)
}

func (b *block) choose(step *network.Step) {
	if step.Container == nil {
		b.leaveIf(b.scope(step).truth(step.Where)+" != expr.True", step.Failed)
		return
	}
	held, names, passes := b.containers[step.Container], b.scope(step), b.local.identifier("passes", strconv.Itoa(step.Line))
	switch step.Op {
	case network.Filter:
		b.line("%s := false", passes)
		b.loop(step, " && !"+passes)
		b.line("%s = %s\n}", passes, names.holds(step.Where))
	case network.Extreme:
		b.line("%s := %s", passes, names.holds(step.Guard))
		b.loop(step, " && "+passes)
		b.line("%s = %s != expr.False\n}", passes, names.truth(step.Where))
	default:
		b.line("%s := %s", passes, names.holds(step.Guard))
		b.line("if w := %s.Last(); %s && %[1]s.Len() == %[3]d {\n%[2]s = %[4]s\n}", held, passes, step.Container.Rows, names.holds(step.Where))
	}
	b.leaveIf("!"+passes, step.Failed)
}

// leaveIf ends the item's way along the path, after any other paths that it then takes.
func (b *block) leaveIf(condition string, branches []*network.Branch) {
	b.line("if %s {", condition)
	for _, branch := range branches {
		b.branch(branch, b.item)
	}
	if b.loops > 0 {
		b.line("continue\n}")
	} else {
		b.line("return\n}")
	}
}

func (b *block) give(step *network.Step, names *scope) {
	values := make([]string, len(step.Items))
	for i, item := range step.Items {
		values[i] = names.stored(item.Value, step.Out.Fields[i].Kind)
	}
	line := strconv.Itoa(step.Line)
	b.item = b.build(b.structOf(step.Out, "line "+line), line, values)
}

func (b *block) compute(step *network.Step) {
	names := b.scope(step)
	if step.Container != nil {
		b.loop(step, "")
		b.loops++
	}
	if step.Where != nil {
		b.leaveIf(names.truth(step.Where)+" != expr.True", nil)
	}
	if b.give(step, names); step.Rewrites {
		results := b.newContainer("results", strconv.Itoa(step.Line), b.item.of)
		b.line("%s.Add(%s)\n}\n// The results may change the container, so they go on only now.", results, b.item.pointer())
		b.line("for %s.Len() > 0 {\n%s = *%[1]s.Take(%[1]s.First())", results, b.item.code)
	}
}

func (b *block) aggregate(step *network.Step) {
	of, schema := b.structOf(step.Container.Type, ""), step.Container.Type.Schema()
	held := b.newScope(step.Line, schema, item{code: "item", of: of}.values())
	values, changes := b.item.values(), ""
	for _, call := range step.Summaries {
		statistic := b.field(call.Text, strconv.Itoa(step.Line), "*relational.Statistic")
		b.setUp("%s = relational.NewStatistic(%q, %v)", statistic, call.Text, relational.Fraction(expr.NewCompiler(schema, false), call))
		values, changes = append(values, statistic+".Result()"), changes+statistic+".Change(sign, "+held.operand(call)+")\n"
	}
	b.setUp("%s.Watch(func(sign int, item *%s) {\n%s})", b.containers[step.Container], of.name, changes)
	b.give(step, b.newScope(step.Line, step.Schema, values))
}

func (b *block) user(step *network.Step) {
	op := b.operations[step.Name]
	values := make([]string, len(op.out.Fields))
	for i, field := range op.out.Fields {
		if values[i] = formOf(field.Kind).null; slices.Contains(step.In.Fields, field) {
			values[i] = b.item.values()[step.In.Index(field.Name)]
		}
	}
	out, arguments := b.build(op.out, strconv.Itoa(step.Line), values), b.as(b.item, op.in, nil)
	if step.Container != nil {
		arguments += ", &" + b.containers[step.Container]
	}
	b.leaveIf(fmt.Sprintf("!%s(%s, %s)", op.name, arguments, out.pointer()), step.Failed)
	if b.item = out; step.Rewrites { // its text may be the container's
		b.item.code, op.out.copied = b.field("own", strconv.Itoa(step.Line), op.out.name), true
		b.line("%s.set(%s)", b.item.code, out.pointer())
	}
}
