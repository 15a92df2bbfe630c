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

// Explain is the explain command.
var Explain = stage.Command{
	Name:    "explain",
	Summary: "Show the operators of a query, a script or a chain, without running it.",
	Help: "Each line is an operator, with the numbers of those it reads. Where a query's input is not a file, " +
		"it is taken to have a timestamp and the columns that the query names.",
	Examples: []stage.Example{
		{About: "A query", Shell: "orbpipe explain 'istream(select max(snr) from input [range 1 minute] where elevation > 5)'"},
		{About: "A script, for Graphviz", Shell: "orbpipe explain --format dot testdata/examples/big-numbers.cql"},
		{About: "A chain", Shell: "orbpipe explain source testdata/examples/envisat.csv then filter 'snr > 50' then sink strong.csv"},
	},
	TakesChain: true,
	New:        func() stage.Stage { return new(explainOptions) },
}

type explainOptions struct {
	Format string   `default:"text" enum:"text,dot,graphviz" placeholder:"text|dot" help:"Write text, or dot for Graphviz (default: text). Before a chain, it must come first."`
	Words  []string `arg:"" name:"what" passthrough:"all" help:"A query with the arguments of query, a script with those of run, or a chain."`
}

func (o *explainOptions) Build(plan *stage.Plan) error {
	chain, err := plan.Parse(o.commandLine(plan.Commands))
	if err != nil {
		return err
	}
	env := plan.Env
	env.Explaining = true
	explained, err := chain.Plan(env)
	if err != nil {
		return err
	}
	steps := explained.Graph.Steps()
	if len(steps) == 0 {
		return pipe.Usagef("%s is not a graph of operators, so it has no plan", chain.Links[0].Args[0])
	}
	text := asText(steps)
	if o.Format != "text" {
		text = asDot(steps)
	}
	plan.Program(func(context.Context) (pipe.Summary, error) {
		_, err := os.Stdout.WriteString(text)
		return pipe.Summary{}, err
	})
	return nil
}

// commandLine puts query or run before words that do not start with a command.
func (o *explainOptions) commandLine(commands []stage.Command) []string {
	if slices.ContainsFunc(commands, func(c stage.Command) bool { return c.Name == o.Words[0] }) {
		return o.Words
	}
	if i := slices.Index(o.Words, "--format"); i >= 0 && i+1 < len(o.Words) && slices.Contains([]string{"text", "dot", "graphviz"}, o.Words[i+1]) {
		o.Format, o.Words = o.Words[i+1], slices.Delete(o.Words, i, i+2)
	}
	command := "run"
	isQuery := func(word string) bool {
		_, err := os.Stat(word)
		return err != nil && strings.ContainsAny(word, " \n(")
	}
	if slices.ContainsFunc(o.Words, isQuery) {
		command = "query"
	}
	return append([]string{command}, o.Words...)
}

// numbers counts the steps from 1, by their IDs.
func numbers(steps []pipe.Step) map[int]int {
	byID := map[int]int{}
	for i, step := range steps {
		byID[step.ID] = i + 1
	}
	return byID
}

func oneLine(name string) string { return strings.Join(strings.Fields(name), " ") }

func asText(steps []pipe.Step) string {
	var text strings.Builder
	number, width := numbers(steps), len(strconv.Itoa(len(steps)))
	for i, step := range steps {
		fmt.Fprintf(&text, "%*d  %s", width, i+1, oneLine(step.Name))
		separator := "  <- "
		for _, id := range step.Inputs {
			fmt.Fprint(&text, separator, number[id])
			separator = ", "
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func asDot(steps []pipe.Step) string {
	var text strings.Builder
	number, escaper := numbers(steps), strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	text.WriteString("digraph plan {\n  node [shape=box];\n")
	for i, step := range steps {
		fmt.Fprintf(&text, "  n%d [label=\"%s\"];\n", i+1, escaper.Replace(oneLine(step.Name)))
		for _, id := range step.Inputs {
			fmt.Fprintf(&text, "  n%d -> n%d;\n", number[id], i+1)
		}
	}
	return text.String() + "}\n"
}
