package network

import (
	"cmp"
	"fmt"

	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/machine"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type runOptions struct {
	application
	Port map[string]string `placeholder:"NAME=SOURCE" mapsep:"none" help:"Read a port from another source."`
}

func (o *runOptions) Build(plan *stage.Plan) error {
	if !plan.First() {
		return pipe.Usagef("network run reads its own ports, so it must be the first stage of a chain")
	}
	n, err := o.load(plan)
	if err != nil {
		return err
	}
	if err := n.Redirect(o.Port); err != nil {
		return err
	}
	plan.Unattended = n.Endless()
	streams := machine.AddSources(plan.Graph, n.Stages[0], func(port *network.Port) pipe.Source {
		return &input.Files{Paths: []string{cmp.Or(port.File, input.Stdin)}, Host: plan}
	})
	return (&wiring{plan, n, plan.Last()}).stage(n.Stages[0], streams)
}

// wiring adds the stages of a network to a graph.
type wiring struct {
	plan    *stage.Plan
	network *network.Network
	last    bool // no stage of the chain follows
}

func (w *wiring) stage(s *network.Stage, streams []pipe.Stream) error {
	for _, step := range s.Steps() {
		if step.Op == network.User {
			return pipe.Usagef("%s:%d: %s is an operation of your own, which only a program from network generate can run",
				w.network.File, step.Line, step.Name)
		}
	}
	if len(s.Containers) > 0 {
		w.plan.Remembers()
	}
	paths := machine.Add(w.plan.Graph, s, streams, nil)
	for i, exit := range s.Exits {
		if err := w.exit(exit, paths.Output(i)); err != nil {
			return err
		}
	}
	return nil
}

func (w *wiring) exit(exit *network.Exit, stream pipe.Stream) (err error) {
	flows := true
	if exit.Command != nil {
		stream, flows, err = w.plan.Branch(exit.Command, stream)
	}
	switch {
	case err != nil, exit.Results == nil && exit.Target == nil:
	case !flows:
		err = pipe.Usagef("this command gives no stream, so nothing can follow it")
	case exit.Results != nil:
		return w.stage(exit.Results, []pipe.Stream{stream})
	case exit.Target.IsStandard() && !w.last:
		w.plan.Output(stream)
	default:
		_, _, err = w.plan.Branch(exit.Target.SinkCommand(w.plan.Unattended), stream)
	}
	if err != nil {
		return fmt.Errorf("%s:%d: %w", w.network.File, exit.Line, err)
	}
	return nil
}
