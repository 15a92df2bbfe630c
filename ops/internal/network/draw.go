package network

import (
	"fmt"
	"strings"
)

func endpointLabel(e Endpoint, standard string) string {
	if e.IsStandard() {
		return standard
	}
	return e.String()
}

// Dot draws the network in the language of Graphviz.
func (n *Network) Dot() string {
	d := &drawing{ids: map[any]int{}}
	fmt.Fprintf(&d.Builder, "digraph %s {\n  rankdir=LR;\n  node [shape=box];\n", quoted(n.Name))
	for _, port := range n.Ports() {
		d.node(port, "cds", port.Name, endpointLabel(port.Endpoint, "standard input"))
	}
	for _, stage := range n.Stages {
		d.stage(stage)
	}
	d.WriteString("}\n")
	return d.String()
}

type drawing struct {
	strings.Builder
	ids map[any]int // by the pointer to a part of the network
}

func (d *drawing) id(part any) string {
	if d.ids[part] == 0 {
		d.ids[part] = len(d.ids) + 1
	}
	return fmt.Sprintf("n%d", d.ids[part])
}

// quoted gives lines of text as one Graphviz string, with its special characters escaped.
func quoted(lines ...string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", " ", "\r", " ")
	var kept []string
	for _, line := range lines {
		if line != "" {
			kept = append(kept, escape.Replace(line))
		}
	}
	return `"` + strings.Join(kept, `\n`) + `"`
}

func (d *drawing) node(part any, shape string, lines ...string) {
	fmt.Fprintf(&d.Builder, "  %s [shape=%s, label=%s];\n", d.id(part), shape, quoted(lines...))
}

func (d *drawing) edge(from, to any, style string) {
	fmt.Fprintf(&d.Builder, "  %s -> %s%s;\n", d.id(from), d.id(to), style)
}

func (d *drawing) stage(stage *Stage) {
	for _, w := range stage.Containers {
		size := "materialization"
		if w.Range > 0 {
			size = "range " + w.Range.String()
		} else if w.Window {
			size = fmt.Sprintf("rows %d", w.Rows)
		}
		d.node(w, "cylinder", w.Name, size)
	}
	for _, path := range stage.Paths {
		d.node(path, "plain", path.Name)
		var before any = path
		for _, step := range path.Steps {
			d.step(step)
			d.edge(before, step, "")
			before = step
		}
	}
	for _, port := range stage.Ports {
		d.edge(port, port.To.Path, "")
	}
	for _, exit := range stage.Exits {
		if exit.Target != nil {
			d.node(exit, "note", endpointLabel(*exit.Target, "standard output"))
		} else if exit.Results != nil {
			d.node(exit.Results.Ports[0], "cds", exit.Results.Ports[0].Type.Name)
		}
	}
}

func (d *drawing) step(step *Step) {
	label, condition := step.Name, ""
	if step.Exit != nil && step.Exit.Command != nil {
		label = strings.Join(step.Exit.Command, " ")
	} else if step.Container != nil {
		label += "(" + step.Container.Name + ")" // the notation of Kwan, Getta and Vossough, such as write(w_x)
	}
	if step.Where != nil {
		condition = strings.ReplaceAll(step.Where.String(), "`", "")
	}
	d.node(step, "box", label, condition)
	switch {
	case step.Stores():
		d.edge(step, step.Container, " [style=dashed]")
	case step.Container != nil:
		d.edge(step.Container, step, " [style=dashed]")
	case step.Exit != nil && step.Exit.Target != nil:
		d.edge(step, step.Exit, "")
	case step.Exit != nil && step.Exit.Results != nil:
		d.edge(step, step.Exit.Results.Ports[0], "")
	}
	for _, branch := range step.Passed {
		d.edge(step, branch.Path, "")
	}
	for _, branch := range step.Failed {
		d.edge(step, branch.Path, ` [label="else"]`)
	}
}
