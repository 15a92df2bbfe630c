package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// errAnswered ends a command line that asked only for help or the version.
var errAnswered = errors.New("answered")

const separator = "then"

type parser struct {
	commands []stage.Command
	alone    bool // the program has only one command
}

// parseCommandLine is parse, but first handles requests for help, the version and shell completion.
func (p parser) parseCommandLine(args []string) (stage.Chain, error) {
	switch {
	case len(args) == 0:
		return stage.Chain{}, pipe.Usagef("name a command\n\n%s", strings.TrimSpace(p.overview()))
	case args[0] == "--version" || args[0] == "version" || p.alone && slices.Equal(args[1:], []string{"--version"}):
		fmt.Println("orbpipe", version)
		return stage.Chain{}, errAnswered
	case args[0] == "completion":
		return stage.Chain{}, printCompletion(args[1:])
	case args[0] == completeCommand && len(args) == 2:
		fmt.Println(strings.Join(p.completions(args[1]), "\n"))
		return stage.Chain{}, errAnswered
	case args[0] == "help" && len(args) > 1:
		return p.parse(append(slices.Clone(args[1:]), "--help"))
	case args[0] == "help" || args[0] == "--help" || args[0] == "-h":
		fmt.Print(p.overview())
		return stage.Chain{}, errAnswered
	default:
		return p.parse(args)
	}
}

func (p parser) parse(args []string) (stage.Chain, error) {
	var chain stage.Chain
	for {
		// Flags for the whole chain may also stand before a command's name.
		name := slices.IndexFunc(args, func(arg string) bool { return arg != "-v" && arg != "--verbose" })
		if name < 0 || args[name] == separator {
			return chain, pipe.Usagef("%q must stand between two commands", separator)
		}
		chain.Verbose, args = chain.Verbose || name > 0, args[name:]
		command, err := p.find(args[0])
		if err != nil {
			return chain, err
		}
		end := slices.Index(args, separator)
		if end < 0 || command.TakesChain {
			end = len(args)
		}
		parsed, common, err := p.parseStage(command, args[1:end])
		if err != nil {
			return chain, err
		}
		chain.Links = append(chain.Links, stage.Link{Args: args[:end], Stage: parsed})
		chain.Merge(common)
		if end == len(args) {
			return chain, nil
		}
		args = args[end+1:]
	}
}

func (p parser) names() []string {
	names := make([]string, len(p.commands))
	for i, command := range p.commands {
		names[i] = command.Name
	}
	return names
}

func (p parser) find(name string) (stage.Command, error) {
	names := p.names()
	if i := slices.Index(names, name); i >= 0 {
		return p.commands[i], nil
	}
	if p.alone {
		return stage.Command{}, pipe.Usagef("this program is only %s; use orbpipe for a chain", names[0])
	}
	nearest := strings.Join(pipe.Nearest(name, names), ", ")
	return stage.Command{}, pipe.Usagef("there is no command %q; nearest: %s", name, nearest)
}

func (p parser) programName(command stage.Command) string {
	if p.alone {
		return "orbpipe-" + command.Name
	}
	return "orbpipe " + command.Name
}

func (p parser) grammar(command stage.Command, options stage.Stage, common *stage.Common) (*kong.Kong, error) {
	return kong.New(options,
		kong.Name(p.programName(command)),
		kong.Description(strings.TrimSpace(command.Summary+"\n\n"+command.Help)),
		kong.Embed(common, `group:"Any stage, for the whole chain"`),
		kong.WithHyphenPrefixedParameters(true),
		kong.Help(helpWithExamples(command)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: helpWidth}),
	)
}

func (p parser) parseStage(command stage.Command, args []string) (stage.Stage, stage.Common, error) {
	var common stage.Common
	options, helped := command.New(), false
	grammar, err := p.grammar(command, options, &common)
	if err != nil {
		return nil, common, err
	}
	grammar.Exit = func(int) { helped = true }
	parsed, err := grammar.Parse(escapeExpressions(args))
	switch {
	case helped, errors.Is(err, syscall.EPIPE): // only help is written here
		return nil, common, errAnswered
	case err != nil:
		return nil, common, pipe.Usagef("%s: %w (see %s --help)", command.Name, err, p.programName(command))
	}
	if selected := parsed.Selected(); selected != nil {
		if sub, ok := selected.Target.Addr().Interface().(stage.Stage); ok {
			options = sub
		}
	}
	return options, common, nil
}

// escapeExpressions puts a space before an argument such as '-range < 5', so that kong does not read it as flags.
func escapeExpressions(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.ContainsAny(arg, " <>") &&
			(i == 0 || !strings.HasPrefix(args[i-1], "-")) {
			args[i] = " " + arg
		}
	}
	return args
}
