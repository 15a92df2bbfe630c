package query

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Explain prints the operators of a query, a script or a chain, as text or for Graphviz.
var Explain = stage.Command{
	Name:    "explain",
	Summary: "Show the operators of a query, a script or a chain, without running it.",
	Help: "Each line is an operator, with the numbers of those it reads. Where a query's input is not a file, " +
		"it is taken to have a timestamp and the columns that the query names. " +
		"A query takes the arguments of query, and a script those of run. Before a chain, --format must come first.",
	Examples: []stage.Example{
		{About: "A query",
			Shell: "orbpipe explain 'istream(select max(snr) from input [range 1 minute] where elevation > 5)'"},
		{About: "A script, for Graphviz", Shell: "orbpipe explain --format dot testdata/examples/big-numbers.cql"},
		{About: "A chain", Shell: "orbpipe explain source" + envisatFile + " then filter 'snr > 50' then sink strong.csv"},
	},
	TakesChain: true,
	New:        func() stage.Stage { return new(explainOptions) },
}

type explainOptions struct {
	Format string `default:"text" enum:"text,dot,graphviz" placeholder:"text|dot" help:"Text (the default) or Graphviz."`

	Words []string `arg:"" name:"what" passthrough:"all" help:"A query, a script or a chain."`
}

func (o *explainOptions) Build(p *stage.Plan) error {
	chain, err := p.Parse(o.commandLine(p.Commands))
	if err != nil {
		return err
	}
	env := p.Env
	env.Explaining = true
	explained, err := chain.Plan(env)
	if err != nil {
		return err
	}
	steps := explained.Graph.Steps()
	if len(steps) == 0 {
		return pipe.Usagef("%s is not a graph of operators, so it has no plan", chain.Links[0].Args[0])
	}
	number := map[int]int{} // from 1, by ID
	for i, step := range steps {
		number[step.ID], steps[i].Name = i+1, strings.Join(strings.Fields(step.Name), " ")
	}
	text := explainText(steps, number)
	if o.Format != "text" {
		text = explainDot(steps, number)
	}
	p.Program(func(context.Context) (pipe.Summary, error) {
		_, err := os.Stdout.WriteString(text)
		return pipe.Summary{}, err
	})
	return nil
}

// commandLine returns the command line to explain. Unless it starts with a command, it gets query or run in front.
func (o *explainOptions) commandLine(commands []stage.Command) []string {
	if slices.ContainsFunc(commands, func(c stage.Command) bool { return c.Name == o.Words[0] }) {
		return o.Words
	}
	i := slices.Index(o.Words, "--format")
	if i >= 0 && i+1 < len(o.Words) && slices.Contains([]string{"text", "dot", "graphviz"}, o.Words[i+1]) {
		o.Format, o.Words = o.Words[i+1], slices.Delete(o.Words, i, i+2)
	}
	for _, word := range o.Words {
		if _, err := os.Stat(word); err != nil && strings.ContainsAny(word, " \n(") {
			return append([]string{"query"}, o.Words...)
		}
	}
	return append([]string{"run"}, o.Words...)
}

func explainText(steps []pipe.Step, number map[int]int) string {
	var text strings.Builder
	width := len(strconv.Itoa(len(steps)))
	for i, step := range steps {
		fmt.Fprintf(&text, "%*d  %s", width, i+1, step.Name)
		separator := "  <- "
		for _, id := range step.Inputs {
			fmt.Fprint(&text, separator, number[id])
			separator = ", "
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func explainDot(steps []pipe.Step, number map[int]int) string {
	var text strings.Builder
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	text.WriteString("digraph plan {\n  node [shape=box];\n")
	for i, step := range steps {
		fmt.Fprintf(&text, "  n%d [label=\"%s\"];\n", i+1, escaper.Replace(step.Name))
		for _, id := range step.Inputs {
			fmt.Fprintf(&text, "  n%d -> n%d;\n", number[id], i+1)
		}
	}
	return text.String() + "}\n"
}
