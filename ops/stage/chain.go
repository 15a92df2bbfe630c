package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/internal/metrics"
	"orbpipe/pipe"
)

// Common holds the flags that any stage takes, and that apply to its whole chain.
type Common struct {
	BadRows string `placeholder:"FILE" help:"Set faulty rows aside in this file and carry on; the exit status is then 3."`
	Verbose bool   `short:"v" help:"Log what is done on standard error."`

	LogFormat string `placeholder:"text|json" enum:",text,json" default:"" help:"The form of messages on standard error."`

	Metrics       string `placeholder:"FILE" help:"Write queue loads, lags, rates and delays to this file during the run."`
	MetricsListen string `placeholder:"ADDR" help:"Serve Prometheus at http://ADDR/metrics; a bare port is on loopback."`

	MetricsEvery Duration `placeholder:"D" help:"How often metrics are sampled (default: 1s)."`
}

// Merge adds the common flags that were given on another stage of the chain.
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

// LevelNotice is the log level of a result that does not belong on standard output. It is shown without --verbose.
const LevelNotice = slog.LevelInfo + 2

// Env is the environment in which a chain is planned and run.
type Env struct {
	Log *slog.Logger
	// Commands is the table that Parse knows.
	Commands []Command
	// Explaining says that the graph will be shown, not run. A stage that normally waits for its input's columns must
	// then add its operators at once.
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
	if err == nil && p.program == nil {
		err = c.addOutputs(p)
	}
	if err != nil {
		return nil, err
	}
	p.outline.replacers = p.Graph.Replacers()
	return p, nil
}

// addOutputs adds standard output and the files of the common flags, and checks that no output destroys another file.
func (c Chain) addOutputs(p *Plan) error {
	if p.hasStream {
		p.Sink("standard output", "", output.NewWire(os.Stdout), p.stream)
	}
	if c.Metrics == "-" {
		return pipe.Usagef("--metrics cannot share standard output; name a file, or /dev/stderr")
	} else if c.Metrics != "" {
		p.Writes(c.Metrics)
		p.writing.sideFiles = append(p.writing.sideFiles, sideFile{"--metrics", c.Metrics})
	}
	if c.BadRows != "" {
		if err := p.SideFile("--bad-rows", c.BadRows, formats.WriteOptions{}, p.Graph.Rejects()); err != nil {
			return err
		}
	}
	for _, sideFile := range p.writing.sideFiles {
		if err := sideFile.check(c.Links, p.writing.paths); err != nil {
			return err
		}
	}
	p.tellKind()
	return p.writing.checkDatabases()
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

// Run runs the plan's graph. If the reader of standard output closes its pipe, the run ends without an error, unless
// that leaves other output unfinished.
func (p *Plan) Run(ctx context.Context) (pipe.Summary, error) {
	monitor, err := metrics.Start(p.Metrics, p.MetricsListen, p.MetricsEvery.Duration, p.Log)
	if err != nil {
		return pipe.Summary{}, err
	}
	summary, err := p.Graph.Run(ctx, pipe.Options{Log: p.Log, Meter: monitor.Meter})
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
