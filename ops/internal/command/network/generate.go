package network

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/internal/network/codegen"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// tooOldGo matches the line of a go.mod that would have the engine compiled as an earlier version of the language.
var tooOldGo = regexp.MustCompile(`(?m)^go 1\.25\S*`)

type generateOptions struct {
	application
	Dir string `arg:"" help:"The folder of the Go module, which is made if need be."`
}

func (o *generateOptions) Build(plan *stage.Plan) error {
	n, err := o.load(plan)
	if err != nil {
		return err
	}
	files, err := codegen.Generate(n)
	if err != nil {
		return err
	}
	for _, s := range n.Stages {
		for _, exit := range s.Exits {
			if to := exit.Target; exit.Command == nil && formats.ChosenBy(to.File) && filepath.Ext(to.File) != ".csv" {
				plan.Log.Warn(fmt.Sprintf("%s:%d: the program will write %s as plain CSV", n.File, exit.Line, to.File))
			}
		}
	}
	plan.Program(func(context.Context) (pipe.Summary, error) { return pipe.Summary{}, o.write(files) })
	return files.AddEngine()
}

func isGenerated(text []byte) bool {
	return bytes.HasPrefix(text, bytes.TrimSpace([]byte(codegen.Header)))
}

// write replaces only generated files. It writes nothing if a file of the user's is in the way.
func (o *generateOptions) write(files codegen.Files) error {
	engine, _ := fs.Glob(os.DirFS(o.Dir), "internal/*/*") // the pattern is valid
	stale := slices.DeleteFunc(engine, func(name string) bool { return files[name] != nil })
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(o.Dir, name)
		old, err := os.ReadFile(path)
		otherModule := name == "go.mod" && !slices.Contains(strings.Fields(string(old)), codegen.Module)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case otherModule, isGenerated(files[name]) && !isGenerated(old):
			return fmt.Errorf("%s is not of a generated program; choose another folder", path)
		case name == "go.mod" && tooOldGo.Match(old):
			files[name] = tooOldGo.ReplaceAll(old, []byte(codegen.GoVersion))
		case !isGenerated(files[name]) || bytes.Equal(old, files[name]):
			delete(files, name)
		}
	}
	// What another version of orbpipe generated would not compile beside the new files.
	for _, name := range stale {
		path := filepath.Join(o.Dir, name)
		if old, _ := os.ReadFile(path); isGenerated(old) {
			if err := os.Remove(path); err != nil {
				return err
			}
			_ = os.Remove(filepath.Dir(path)) // which succeeds only once the folder is empty
		}
	}
	for name, text := range files {
		path := filepath.Join(o.Dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := output.ReplaceFile(path, text); err != nil {
			return err
		}
	}
	return nil
}
