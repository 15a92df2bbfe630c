package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// completeCommand is the hidden command that the shells' scripts call with the line typed so far.
const completeCommand = "__complete"

// printCompletion prints the script for a shell to load. Where orbpipe offers nothing, the shell offers file names.
func printCompletion(args []string) error {
	switch strings.Join(args, " ") {
	case "bash":
		fmt.Println(`_orbpipe() { COMPREPLY=($(orbpipe __complete "${COMP_LINE:0:$COMP_POINT}")); }`)
		fmt.Println("complete -o default -F _orbpipe orbpipe")
	case "zsh":
		fmt.Println(`_orbpipe() { compadd -- $(orbpipe __complete "${words[1,CURRENT]}") || _files }`)
		fmt.Println("compdef _orbpipe orbpipe")
	case "fish":
		fmt.Println(`complete -c orbpipe -a '(orbpipe __complete (commandline -cp))'`)
	case "--help", "-h":
		fmt.Println("Usage: orbpipe completion bash|zsh|fish\n\nPrint the script for a shell's completion.\n\n" +
			"Example:\n  source <(orbpipe completion bash)")
	default:
		return pipe.Usagef("completion takes bash, zsh or fish")
	}
	return errAnswered
}

// completions returns the possible completions of the last word of a line, which may be a chain.
func (p parser) completions(line string) []string {
	words := strings.Fields(line + "\x00") // so that an empty last word counts
	last := strings.TrimSuffix(words[len(words)-1], "\x00")
	words = words[min(1, len(words)-1) : len(words)-1]
	for at := slices.Index(words, separator); at >= 0; at = slices.Index(words, separator) {
		words = words[at+1:]
	}
	offers := slices.DeleteFunc(p.offers(words, last), func(offer string) bool { return !strings.HasPrefix(offer, last) })
	slices.Sort(offers)
	return slices.Compact(offers)
}

// offers returns the candidates for the last word, given the complete words of its stage.
func (p parser) offers(words []string, last string) []string {
	if len(words) == 0 || words[0] == "help" {
		return p.names()
	}
	command, err := p.find(words[0])
	if err != nil {
		return nil
	}
	grammar, err := p.grammar(command, command.New(), new(stage.Common))
	if err != nil {
		return nil
	}
	predictor, err := kongplete.Command(grammar)
	if err != nil {
		return nil
	}
	args := complete.Args{Completed: words[1:], Last: last, LastCompleted: words[len(words)-1]}
	args.All = append(slices.Clone(args.Completed), last)
	offers := slices.DeleteFunc(predictor.Predict(args), func(offer string) bool { return offer == "" })
	if strings.HasPrefix(last, "the") {
		offers = append(offers, separator)
	}
	return offers
}
