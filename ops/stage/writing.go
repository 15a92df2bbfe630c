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

// writing lists the outputs of a plan and its branches.
type writing struct {
	paths        []string
	sideFiles    []sideFile
	databases    []string
	prints       bool // something writes standard output
	acknowledged bool // a bad input does not end the run
	feed         bool // the source goes at a pace of its own
	upstream     upstream
}

// sideFile is a file that a flag names for output, beside the chain's main output.
type sideFile struct{ flag, path string }

// check refuses a side file that the command line also reads or writes elsewhere, since writing would destroy it.
func (s sideFile) check(links []Link, written []string) error {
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
	target, _ := os.Stat(s.path) // nil for a new file, which SameFile matches with nothing
	if in, _ := os.Stdin.Stat(); os.SameFile(target, in) {
		return pipe.Usagef("%s would replace the input %s", s.flag, s.path)
	}
	for command, path := range otherPaths(links, s.flag) {
		other, _ := os.Stat(path)
		// The metrics file is created before any input is read, so it clashes even with a file that does not exist yet.
		if s.flag == "--metrics" && (os.SameFile(target, other) || filepath.Clean(path) == filepath.Clean(s.path)) {
			return pipe.Usagef("--metrics would overwrite %s, which %s uses", path, command)
		} else if os.SameFile(target, other) {
			return pipe.Usagef("%s would replace the input %s", s.flag, path)
		}
	}
	if s.flag == "--metrics" {
		return output.CheckSideFile(s.flag, s.path, "metric", "value")
	}
	return s.checkGlob(links)
}

// checkGlob refuses a side file that has the columns of the file named next, as the first match of a glob has.
func (s sideFile) checkGlob(links []Link) error {
	for _, link := range links {
		at := slices.Index(link.Args, s.flag)
		if at < 0 || at+2 >= len(link.Args) {
			continue
		}
		own, _ := output.Columns(s.path)
		if next, _ := output.Columns(link.Args[at+2]); own != nil && slices.Equal(own, next) {
			return pipe.Usagef("%s would replace %s, which looks like one of the inputs", s.flag, s.path)
		}
	}
	return nil
}

// otherPaths yields each argument that could name a file, with its command, except the value of the given flag. It also
// yields what follows any "=" in an argument, as in --stations=FILE and --input NAME=FILE.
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

// Sink adds a sink that cannot undo a write. It writes the given path, or standard output for "". If the source carries
// on after a bad input, the sink gets only the inputs that end without a fault.
func (p *Plan) Sink(name, path string, sink pipe.Sink, stream pipe.Stream) {
	if p.writing.acknowledged {
		sink = output.WholeInputs(sink)
	} else {
		sink = output.AfterPipe(sink, p.Upstream, func(message string) { p.Log.Warn(message) })
	}
	p.Writes(path)
	p.Graph.Sink(name, sink, stream)
}

// Telling returns the options with Warn and Note set to log what the format cannot hold. An unattended run should be
// quiet, so it logs notes only with --verbose.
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
	} else if strings.HasPrefix(flag, "--") {
		create = func(path string, options formats.WriteOptions) (pipe.Sink, error) {
			return output.NewSideFile(flag, path, options)
		}
	}
	sink, err := create(path, options)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	if strings.HasPrefix(flag, "--") {
		p.writing.sideFiles = append(p.writing.sideFiles, sideFile{flag, path})
	}
	p.Sink(flag+" "+path, path, sink, stream)
	return nil
}

// Writes declares a file or folder that the stage writes by itself, so that no source reads it as input.
func (p *Plan) Writes(path string) {
	if output.IsStandard(path) {
		p.writing.prints = true
	} else {
		p.writing.paths = append(p.writing.paths, path)
	}
}

// Keeps declares a database file that the stage opens. Other stages may open it too, but no source reads it as input,
// and no output may replace it.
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

// ShowsProgress reports whether a progress bar would stay clear of logs and data on the terminal. Call it once the
// graph runs.
func (p *Plan) ShowsProgress() bool {
	info, err := os.Stdout.Stat()
	return !p.Verbose && p.LogFormat != "json" && (!p.writing.prints || err == nil && info.Mode().IsRegular())
}

// Remembers declares that the stage is stateful: its results depend on earlier files.
func (p *Plan) Remembers() {
	p.outline.remembers = true
	if p.splitting != nil {
		p.splitting.remembers, p.splitting.lastRemembers = true, true
	} else {
		p.remembersAfterPipe()
	}
}
