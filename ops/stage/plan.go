package stage

import (
	"cmp"
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// Plan is a chain's graph while it is being built.
type Plan struct {
	Env
	Common
	Graph *pipe.Graph
	// Unattended is set by a source that never ends, or whose runs each continue where the last one stopped.
	Unattended bool
	// Endless is set by a source whose one input never ends, and is read from its start by every run.
	Endless bool
	// Suspends is set by a source whose run ends without ending the stream, so that operators keep what they hold.
	Suspends bool
	// Traits are those of the source that starts the chain, once a stage has taken its input.
	Traits pipe.Traits

	stream    pipe.Stream // the output of the stages built so far
	hasStream bool
	link      Link // the stage being built
	last      bool // no stage follows it
	branch    bool // this is a branch, whose last stage does not write standard output
	timestamp string
	writing   *writing
	outline   *outline
	splitting *splitting // nil unless the source has called Split
	program   func(context.Context) (pipe.Summary, error)
}

func newPlan(env Env, common Common) *Plan {
	return &Plan{Env: env, Common: common, Graph: new(pipe.Graph), writing: new(writing), outline: new(outline)}
}

func (p *Plan) build(links []Link) error {
	for i, link := range links {
		if i > 0 && !p.hasStream {
			return pipe.Usagef("%s gives no stream, so nothing can follow it", links[i-1].Args[0])
		}
		p.link, p.last = link, i == len(links)-1
		p.outline.stages = append(p.outline.stages, describe(link))
		if p.splitting != nil && !p.branch {
			p.splitting.lastRemembers = false
		}
		if err := link.Stage.Build(p); err != nil {
			return err
		}
		if p.program != nil && (len(links) > 1 || p.branch) {
			return pipe.Usagef("%s cannot be a stage of a chain", link.Args[0])
		}
	}
	return nil
}

// Name returns the arguments of the stage being built, to name its operator in plans and metrics. The credentials of a
// URL are left out.
func (p *Plan) Name() string {
	words := slices.Clone(p.link.Args)
	for i, word := range words {
		words[i] = withoutCredentials(word)
	}
	return strings.Join(words, " ")
}

func withoutCredentials(word string) string {
	scheme, rest, isURL := strings.Cut(word, "://")
	if !isURL {
		return word
	}
	rest = regexp.MustCompile(`[?&]\w*password=.*`).ReplaceAllString(rest, "") // first, as it may hold an @
	rest, _, _ = strings.Cut(rest[strings.LastIndexByte(rest, '@')+1:], "?")
	return scheme + "://" + rest
}

// First reports whether the stage being built has no stage before it.
func (p *Plan) First() bool { return !p.hasStream }

// Last reports whether the output of the stage being built would go to standard output.
func (p *Plan) Last() bool { return p.last && !p.branch }

// Input returns the stream that the stage reads. That is the previous stage's output, as a shell pipe would deliver it,
// or for a first stage its own files or standard input.
func (p *Plan) Input(in Input) (pipe.Stream, error) {
	p.timestamp = cmp.Or(in.Time, p.timestamp)
	if p.First() {
		p.Traits = (&input.Files{Paths: in.Files}).Traits()
		return p.Read(in.Files, in.ReadOptions), nil
	}
	name := p.link.Args[0]
	if len(in.Files) > 0 {
		return pipe.Stream{}, pipe.Usagef("%s reads the stage before it, so it cannot also read %s", name, in.Files[0])
	}
	if !reflect.DeepEqual(in.ReadOptions, formats.ReadOptions{Time: in.Time}) {
		return pipe.Stream{}, pipe.Usagef("%s reads no file here: put the flags for reading on the first stage", name)
	}
	p.hasStream = false
	return p.Graph.Operator("", &wire{timestamp: p.timestamp, required: in.Time != ""}, p.stream), nil
}

// Read adds a source of files, or of standard input if there are none.
func (p *Plan) Read(files []string, options formats.ReadOptions) pipe.Stream {
	name := strings.Join(append([]string{"source"}, files...), " ")
	return p.Graph.Source(name, &input.Files{Paths: files, Options: options, Host: p})
}

// Source makes the stage one that starts the chain with a source of its own.
func (p *Plan) Source(source pipe.Source, options formats.ReadOptions) error {
	if !p.First() {
		return pipe.Usagef("%s must be the first stage of a chain", p.link.Args[0])
	}
	p.timestamp = options.Time
	p.Traits = source.Traits()
	p.Unattended = p.Unattended || p.Traits.Acknowledges
	p.writing.acknowledged = p.writing.acknowledged || p.Traits.Acknowledges
	_, files := source.(*input.Files) // whose pipes tell their own kind
	p.writing.feed = p.Traits.Live && !files
	p.Output(p.Graph.Source(p.Name(), source))
	return nil
}

// Output passes the stage's result to the next stage. A stage that does not call it ends the chain.
func (p *Plan) Output(stream pipe.Stream) { p.stream, p.hasStream = stream, true }

// Then is the whole Build method of a stage that consists of one operator.
func (p *Plan) Then(in Input, operator pipe.Operator) error {
	stream, err := p.Input(in)
	if err == nil {
		p.Output(p.Graph.Operator(p.Name(), operator, stream))
	}
	return err
}

// Branch builds another command line that reads a stream of this graph. It returns false if that ends in a sink.
func (p *Plan) Branch(args []string, from pipe.Stream) (pipe.Stream, bool, error) {
	chain, err := p.Parse(args)
	if err != nil {
		return pipe.Stream{}, false, err
	}
	branch := *p
	branch.branch = true
	branch.Output(from)
	if err := branch.build(chain.Links); err != nil {
		return pipe.Stream{}, false, err
	}
	return branch.stream, branch.hasStream, nil
}

// Program makes the command call a function of its own, instead of running the plan's graph.
func (p *Plan) Program(run func(ctx context.Context) (pipe.Summary, error)) { p.program = run }
