package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/internal/metrics"
	"orbpipe/pipe"
)

// Common holds the flags that any stage takes, and that apply to its whole chain.
type Common struct {
	BadRows   string `placeholder:"FILE" help:"Set faulty rows aside in this file and carry on; the exit status is then 3."`
	Verbose   bool   `short:"v" help:"Log what is done on standard error."`
	LogFormat string `placeholder:"text|json" enum:",text,json" default:"" help:"The form of messages on standard error."`

	Metrics       string   `placeholder:"FILE" help:"Write queue loads, lags, rates and delays to this file as the chain runs."`
	MetricsListen string   `placeholder:"ADDR" help:"Serve the metrics to Prometheus at http://ADDR/metrics. A bare port is on loopback."`
	MetricsEvery  Duration `placeholder:"D" help:"How often metrics are sampled (default: 1s)."`
}

// Merge takes over the flags that another stage of the chain was given.
func (c *Common) Merge(other Common) {
	c.BadRows = cmp.Or(other.BadRows, c.BadRows)
	c.Verbose = c.Verbose || other.Verbose
	c.LogFormat = cmp.Or(other.LogFormat, c.LogFormat)
	c.Metrics = cmp.Or(other.Metrics, c.Metrics)
	c.MetricsListen = cmp.Or(other.MetricsListen, c.MetricsListen)
	c.MetricsEvery = cmp.Or(other.MetricsEvery, c.MetricsEvery)
}

// Chain is a command line, parsed.
type Chain struct {
	Links []Link
	Common
}

// Link is one stage of a chain.
type Link struct {
	// Args are the words that the stage was parsed from, its command's name first.
	Args  []string
	Stage Stage
}

// LevelNotice is for a result that has no place on standard output. It is logged without --verbose, and is no warning.
const LevelNotice = slog.LevelInfo + 2

// Env is what a chain runs in.
type Env struct {
	Log *slog.Logger
	// Commands is the table that Parse knows.
	Commands []Command
	// Explaining says that the graph is to be shown and not run, so a stage that would plan once it sees its columns plans at once.
	Explaining bool
	// Parse reads a command line, for commands that run others.
	Parse func(args []string) (Chain, error)
}

// Plan builds the chain's graph. Unless the chain ends in a sink, the graph writes standard output.
func (c Chain) Plan(env Env) (*Plan, error) {
	p := newPlan(env, c.Common)
	err := p.build(c.Links)
	if err == nil && p.splitting != nil && p.splitting.remembers {
		p, err = p.split(c.Links)
	}
	if err != nil {
		return nil, err
	}
	if p.program != nil {
		return p, nil
	}
	if p.hasStream {
		p.Sink("standard output", "", output.NewWire(os.Stdout), p.stream)
	}
	if c.Metrics != "" {
		if err := c.checkMetricsFile(); err != nil {
			return nil, err
		}
		p.Writes(c.Metrics)
		p.writing.sides = append(p.writing.sides, side{"--metrics", c.Metrics})
	}
	if c.BadRows != "" {
		if err := p.SideFile("--bad-rows", c.BadRows, formats.WriteOptions{}, p.Graph.Rejects()); err != nil {
			return nil, err
		}
	}
	for _, side := range p.writing.sides {
		if err := side.check(c.Links, p.writing.paths); err != nil {
			return nil, err
		}
	}
	if err := p.writing.checkDatabases(); err != nil {
		return nil, err
	}
	return p, nil
}

// checkMetricsFile refuses a file that another word of the chain names, since it is emptied before anything is read.
func (c Chain) checkMetricsFile() error {
	if c.Metrics == "-" {
		return pipe.Usagef("--metrics cannot share standard output; name a file, or /dev/stderr")
	}
	existing, _ := os.Stat(c.Metrics) // most often there is none
	for command, path := range otherPaths(c.Links, "--metrics") {
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && os.SameFile(info, existing) || existing == nil && filepath.Clean(path) == filepath.Clean(c.Metrics) {
			return pipe.Usagef("--metrics would overwrite %s, which %s uses", path, command)
		}
	}
	return nil
}

// Run plans the chain and runs it.
func (c Chain) Run(ctx context.Context, env Env) (pipe.Summary, error) {
	p, err := c.Plan(env)
	if err != nil {
		return pipe.Summary{}, err
	}
	if p.program != nil {
		return p.program(ctx)
	}
	return p.Run(ctx)
}

// Run runs the plan's graph. A reader of standard output that goes away ends it quietly, unless
// that leaves other output unfinished.
func (p *Plan) Run(ctx context.Context) (pipe.Summary, error) {
	monitor, err := metrics.Start(metrics.Options{File: p.Metrics, Listen: p.MetricsListen, Every: p.MetricsEvery.Duration, Log: p.Log})
	if err != nil {
		return pipe.Summary{}, err
	}
	summary, err := p.Graph.Run(ctx, pipe.Options{Log: p.Log, Meter: monitor.Meter()})
	err = cmp.Or(err, monitor.Stop())
	switch {
	case !errors.Is(err, output.ErrClosedPipe):
		return summary, err
	case summary.Writers > 1 || p.Unattended:
		return summary, fmt.Errorf("%w before the work was done", err)
	default:
		return summary, nil
	}
}
