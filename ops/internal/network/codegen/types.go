package codegen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/document"
)

// generator names what the user's Go code can refer to. Users' files depend on these names, and so on the order in
// which they are given out.
type generator struct {
	document.Faults
	names      names
	structs    []*goStruct
	operations map[string]*userOperation // by their names in the XML
}

// goStruct is the struct that holds an item of a type.
type goStruct struct {
	*network.Type
	name string
}

// userOperation is a function for the user to fill in.
type userOperation struct {
	name, about   string
	in, held, out *goStruct
	line          int
}

func newGenerator(n *network.Network) *generator {
	g := &generator{Faults: document.Faults{File: n.File}, names: names{}, operations: map[string]*userOperation{}}
	for _, t := range n.Types {
		g.structOf(t, t.Name)
	}
	for _, stage := range n.Stages {
		for _, step := range stage.Steps() {
			if step.Op == network.User {
				g.declareOperation(step)
			}
		}
	}
	return g
}

// structOf gives the struct of a type, and declares it under a name if there is none yet. A type that has no name in
// the XML shares any struct that has the same fields.
func (g *generator) structOf(t *network.Type, name string) *goStruct {
	for _, s := range g.structs {
		if s.Type == t || t.Name == "" && slices.Equal(s.Fields, t.Fields) {
			return s
		}
	}
	g.structs = append(g.structs, &goStruct{t, g.names.identifier(name)})
	return g.structs[len(g.structs)-1]
}

func (g *generator) declareOperation(step *network.Step) {
	op := &userOperation{about: step.Comment, line: step.Line}
	op.in, op.out = g.structOf(step.In, step.Name+" input"), g.structOf(step.Out, step.Name+" output")
	if step.Container != nil {
		op.held = g.structOf(step.Container.Type, "")
	}
	earlier := g.operations[step.Name]
	if earlier == nil {
		op.name, g.operations[step.Name] = g.names.identifier(step.Name), op
	} else if earlier.in != op.in || earlier.held != op.held || earlier.out != op.out {
		g.Addf(step.Line, "%s has other types here than on line %d", step.Name, earlier.line)
	}
}

var goTypes = map[network.Kind]string{
	network.Double: "expr.Number", network.Integer: "expr.Number", network.Time: "pipe.Time", network.Text: "[]byte",
}

func (g *generator) typesFile() string {
	var out strings.Builder
	imports := map[string]bool{}
	for _, s := range g.structs {
		about := " is what an operation gives. "
		if s.Name != "" {
			about = " is the data type " + s.Name + ". "
		}
		fmt.Fprintf(&out, "%stype %s struct {\n", comment(s.name+about+s.Comment), s.name)
		fieldNames := names{}
		for _, field := range s.Fields {
			fmt.Fprintln(&out, fieldNames.identifier(field.Name), goTypes[field.Kind])
			if name, _, imported := strings.Cut(goTypes[field.Kind], "."); imported {
				imports[name] = true
			}
		}
		out.WriteString("}\n\n")
	}
	return Header + packageClause(slices.Sorted(maps.Keys(imports))...) + out.String()
}

func (op *userOperation) stubFile() string {
	clause, held := packageClause(), ""
	if op.held != nil {
		clause, held = packageClause("container"), "held *container.Container["+op.held.name+"], "
	}
	return clause + comment(op.name+": "+cmp.Or(op.about, "an operation of your own.")) + fmt.Sprintf(`//
// Out starts with the fields of in that have the same name and type, and is otherwise null. Return true to pass
// out on, or false to send in to output 2. Text is valid only during the call, and must not be changed in place.
// Generating again leaves this file as it is.
func %s(in *%s, %sout *%s) bool {
panic("%[1]s is not written yet")
}
`, op.name, op.in.name, held, op.out.name)
}

// names is the set of identifiers that are taken, in lower case: they also name files, where case may not count.
type names map[string]bool

// identifier gives an unused Go name from the ASCII letters and digits of a text, with a capital for each word.
func (taken names) identifier(text string) string {
	stem := ""
	separates := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(text, separates) {
		stem += strings.ToUpper(word[:1]) + word[1:]
	}
	if stem == "" || unicode.IsDigit(rune(stem[0])) {
		stem = "X" + stem
	}
	name := stem
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	taken[strings.ToLower(name)] = true
	return name
}

// comment wraps a text as a Go comment. No line can pass for a directive: each starts with "// ", and none with "// +".
func comment(text string) string {
	const width = 110
	var lines []string
	separates := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	for word := range strings.FieldsFuncSeq(strings.ToValidUTF8(text, "?"), separates) {
		if len(lines) == 0 || len(lines[len(lines)-1])+len(word) > width && word[0] != '+' {
			lines = append(lines, "//")
		}
		lines[len(lines)-1] += " " + word
	}
	return strings.Join(lines, "\n") + "\n"
}
