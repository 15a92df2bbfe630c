// Package network is the command for path networks: applications in XML that run here, or as programs of their own.
package network

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/document"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

const examples = "testdata/examples/networks/"

// Command is the network command.
var Command = stage.Command{
	Name:    "network",
	Summary: "Check, run, draw or plan a path network, or make a small program of it.",
	Help: "A network is an XML file that pipes streams into paths of elementary operations, which read and write " +
		"windows and materializations. Items are handled one at a time, in order of their timestamps.\n\n" +
		"A SOURCE is a file, - or tcp://HOST:PORT. A flag that takes NAME=VALUE may be repeated. Without --fields, " +
		"plan takes a stream's fields from its file, or else they are ts and value.",
	Examples: []stage.Example{
		{About: "Look for faults", Shell: "orbpipe network check " + examples + "radar.xml"},
		{About: "The running maximum", Shell: "orbpipe network run " + examples + "maximum.xml < " + examples + "x.csv"},
		{About: "A drawing, for Graphviz's dot", Shell: "orbpipe network draw " + examples + "products.xml"},
		{
			About: "Paths for an expression over the latest items of x.csv, y.csv and z.csv",
			Shell: "orbpipe network plan '(x * y) + (x * z)'",
		},
		{
			About: "Paths for a join",
			Shell: "orbpipe network plan 'select x.value + y.value as total from x [rows 2], y [range 5s]'",
		},
		{About: "A program, for go build", Shell: "orbpipe network generate " + examples + "largest.xml largest"},
	},
	New: func() stage.Stage { return new(options) },
}

type options struct {
	stage.Group
	Check    checkOptions    `cmd:"" help:"Give the line of each fault in a network."`
	Run      runOptions      `cmd:"" help:"Run a network."`
	Draw     drawOptions     `cmd:"" help:"Draw a network, in the language of Graphviz."`
	Plan     planOptions     `cmd:"" help:"Write the network of an expression over streams, or of a CQL join."`
	Generate generateOptions `cmd:"" help:"Write a network as a Go module, for a computer that has no room for orbpipe."`
}

type application struct {
	File string `arg:"" name:"app.xml" help:"The network."`
}

// declaredEncoding finds the encoding in the XML declaration of a file whose first bytes are ASCII.
var declaredEncoding = regexp.MustCompile(`^<\?xml\s[^>]*\bencoding\s*=\s*["']([^"']*)`)

func (a application) read() (*document.Element, error) {
	file, err := os.Open(a.File)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	raw, encoding := bufio.NewReader(file), ""
	head, _ := raw.Peek(256) // an error comes again with the next read
	// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
	if found := declaredEncoding.FindSubmatch(head); found != nil && !bytes.EqualFold(found[1], []byte("utf-16")) {
		encoding = string(found[1])
	}
	text, err := formats.Text(raw, encoding)
	if err != nil {
		return nil, fmt.Errorf("%s:1: the declared encoding %q is not known", a.File, encoding)
	}
	return document.Read(text, a.File)
}

func (a application) load(plan *stage.Plan) (*network.Network, error) {
	root, err := a.read()
	if err != nil {
		return nil, err
	}
	n, warnings, err := network.Compile(root, a.File, commands(plan))
	if warnings != nil {
		for line := range strings.SplitSeq(warnings.Error(), "\n") {
			plan.Log.Warn(line)
		}
	}
	return n, err
}

func commands(plan *stage.Plan) network.Commands {
	return func(args []string) error {
		_, err := plan.Parse(args)
		return err
	}
}

// show makes the command one that prints a text.
func show(plan *stage.Plan, text string) {
	plan.Program(func(context.Context) (pipe.Summary, error) {
		_, err := os.Stdout.WriteString(text)
		return pipe.Summary{}, err
	})
}

type checkOptions struct{ application }

func (o *checkOptions) Build(plan *stage.Plan) error {
	_, err := o.load(plan)
	show(plan, fmt.Sprintf("%s: ok\n", o.File))
	return err
}

type drawOptions struct{ application }

func (o *drawOptions) Build(plan *stage.Plan) error {
	n, err := o.load(plan)
	if err == nil {
		show(plan, n.Dot())
	}
	return err
}
