package stage

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/output"
	"orbpipe/pipe"
)

// writing is what a plan and its branches share about their output.
type writing struct {
	paths        []string
	sides        []side
	databases    []string
	prints       bool // on standard output
	acknowledged bool // a bad input does not end the run
}

// side is a file that a flag names for output.
type side struct{ flag, path string }

// check refuses a side file that the command line also has another use for, which writing it would destroy.
func (s side) check(links []Link, written []string) error {
	if output.IsStream(s.path) {
		return nil
	}
	own, _ := filepath.Abs(s.path)
	uses := 0
	for _, path := range written {
		if other, _ := filepath.Abs(path); other == own {
			uses++
		}
	}
	if uses > 1 {
		return pipe.Usagef("%s names %s, which the chain writes already", s.flag, s.path)
	}
	target, _ := os.Stat(s.path) // nil if there is none, which is the same as no other
	if in, _ := os.Stdin.Stat(); os.SameFile(target, in) {
		return pipe.Usagef("%s would replace the input %s", s.flag, s.path)
	}
	for _, path := range otherPaths(links, s.flag) {
		if other, _ := os.Stat(path); os.SameFile(target, other) {
			return pipe.Usagef("%s would replace the input %s", s.flag, path)
		}
	}
	return nil
}

// otherPaths gives each command with whatever in its words could name a file, but for the value of one flag.
// That is each word, and what follows any "=" in it, as in --stations=FILE and --input NAME=FILE.
func otherPaths(links []Link, flag string) iter.Seq2[string, string] {
	return func(yield func(command, path string) bool) {
		for _, link := range links {
			for i, word := range link.Args[1:] {
				if link.Args[i] == flag || strings.HasPrefix(word, flag+"=") {
					continue
				}
				for more := true; more; _, word, more = strings.Cut(word, "=") {
					if !yield(link.Args[0], word) {
						return
					}
				}
			}
		}
	}
}

// Sink adds a sink that cannot take back what it is given, and that writes a path or, for "", standard
// output. Where the source goes on after a bad input, the sink gets only the inputs that end well.
func (p *Plan) Sink(name, path string, sink pipe.Sink, stream pipe.Stream) {
	if p.writing.acknowledged {
		sink = output.WholeInputs(sink)
	}
	p.Writes(path)
	p.Graph.Sink(name, sink, stream)
}

// Telling gives the options with the hooks by which a writer tells of what its format cannot hold.
// An unattended run is to be quiet, so it gives notes only with --verbose.
func (p *Plan) Telling(options formats.WriteOptions) formats.WriteOptions {
	level := LevelNotice
	if p.Unattended {
		level = slog.LevelInfo
	}
	options.Warn = func(message string) { p.Log.Warn(message) }
	options.Note = func(message string, facts ...any) { p.Log.Log(context.Background(), level, message, facts...) }
	return options
}

// SideFile writes a stream to a file that a flag names, beside the chain's main output. An
// unattended run adds to the file, to keep the results of earlier runs; any other replaces it.
func (p *Plan) SideFile(flag, path string, options formats.WriteOptions, stream pipe.Stream) error {
	create := output.NewFile
	if p.Unattended {
		create = output.NewAppender
	}
	sink, err := create(path, options)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	if strings.HasPrefix(flag, "--") {
		p.writing.sides = append(p.writing.sides, side{flag, path})
	}
	p.Sink(flag+" "+path, path, sink, stream)
	return nil
}

// Writes is called by a stage that writes a file or a folder by itself, so that no source takes that for input.
func (p *Plan) Writes(path string) {
	if output.IsStandard(path) {
		p.writing.prints = true
	} else {
		p.writing.paths = append(p.writing.paths, path)
	}
}

// Keeps is called by a stage that opens a database in a file. Other stages may open it too, but no
// source takes it for input, and no output may replace it.
func (p *Plan) Keeps(path string) { p.writing.databases = append(p.writing.databases, path) }

func (w *writing) checkDatabases() error {
	for _, database := range w.databases {
		for _, path := range w.paths {
			if input.RealPath(path) == input.RealPath(database) {
				return pipe.Usagef("writing %s would destroy the database that the chain uses", path)
			}
		}
	}
	return nil
}

// Written lists the files and folders that the chain writes. It is complete once the graph runs.
func (p *Plan) Written() []string { return slices.Concat(p.writing.paths, p.writing.databases) }

// ShowsProgress tells, once the graph runs, whether a bar would keep clear of logs and of data that may reach the terminal.
func (p *Plan) ShowsProgress() bool {
	info, err := os.Stdout.Stat()
	return !p.Verbose && p.LogFormat != "json" && (!p.writing.prints || err == nil && info.Mode().IsRegular())
}

// Remembers is called by a stage whose results depend on earlier files, to warn an unattended run.
func (p *Plan) Remembers() {
	if p.splitting != nil {
		p.splitting.remembers, p.splitting.lastRemembers = true, true
	} else if p.Unattended {
		p.Log.Warn(p.link.Args[0] + " remembers earlier files only while it runs: a restart starts it empty")
	}
}
