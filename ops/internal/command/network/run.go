package network

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/socket"
	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/machine"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type runOptions struct {
	application
	Port map[string]string `placeholder:"NAME=SOURCE" mapsep:"none" help:"Read a port from another file, from - or from tcp://HOST:PORT. May be repeated."`
}

func (o *runOptions) Build(plan *stage.Plan) error {
	if !plan.First() {
		return pipe.Usagef("network run reads its own ports, so it must be the first stage of a chain")
	}
	n, err := o.load(plan)
	if err != nil {
		return err
	}
	if err := o.redirect(n.Stages[0].Ports); err != nil {
		return err
	}
	plan.Unattended = n.Endless()
	var streams []pipe.Stream
	for _, port := range n.Stages[0].Ports {
		var source pipe.Source = &input.Files{Paths: []string{cmp.Or(port.File, input.Stdin)}, Host: plan}
		if port.Address != "" {
			source = &socket.Source{Address: port.Address, Listen: port.Listen, Once: port.Once, Patience: -1}
		}
		streams = append(streams, plan.Graph.Source("port "+port.Name, machine.Unbroken{Source: source}))
	}
	return (&wiring{plan, n, plan.Last()}).stage(n.Stages[0], streams)
}

func (o *runOptions) redirect(ports []*network.Port) (err error) {
	var names []string
	for _, port := range ports {
		names = append(names, port.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Port)) {
		i := slices.Index(names, name)
		if i < 0 {
			return pipe.Usagef("--port: there is no port %q; nearest: %s", name, strings.Join(pipe.Nearest(name, names), ", "))
		}
		if ports[i].Endpoint, err = endpoint(o.Port[name]); err != nil {
			return err
		}
	}
	if len(slices.DeleteFunc(slices.Clone(ports), func(p *network.Port) bool { return p.Endpoint != network.Endpoint{} })) > 1 {
		return pipe.Usagef("--port: only one port can read standard input")
	}
	return nil
}

func endpoint(source string) (network.Endpoint, error) {
	switch {
	case strings.HasPrefix(source, socket.Scheme):
		address, err := socket.Address(source)
		return network.Endpoint{Address: address}, err
	case source == input.Stdin:
		return network.Endpoint{}, nil
	default:
		return network.Endpoint{File: source}, nil
	}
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
			return pipe.Usagef("%s:%d: %s is an operation of your own, which only a program from network generate can run", w.network.File, step.Line, step.Name)
		}
	}
	for i, port := range s.Ports {
		streams[i] = w.plan.Graph.Operator("", &machine.Port{Port: port, Ordered: !s.ByArrival}, streams[i])
	}
	paths := w.plan.Graph.Operator("paths from "+s.Ports[0].Name, machine.New(s), streams...)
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
	case *exit.Target == network.Endpoint{} && !w.last:
		w.plan.Output(stream)
	default:
		_, _, err = w.plan.Branch(exit.Target.Sink(w.plan.Unattended), stream)
	}
	if err != nil {
		return fmt.Errorf("%s:%d: %w", w.network.File, exit.Line, err)
	}
	return nil
}
