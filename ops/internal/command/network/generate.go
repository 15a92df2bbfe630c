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
	"slices"
	"strings"

	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/internal/network/codegen"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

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
	plan.Program(func(context.Context) (pipe.Summary, error) { return pipe.Summary{}, o.write(files) })
	return codegen.AddSupport(files)
}

// write replaces only what was generated. It writes nothing if another's file is in the way.
func (o *generateOptions) write(files map[string][]byte) error {
	generated := func(text []byte) bool { return bytes.HasPrefix(text, bytes.TrimSpace([]byte(codegen.Header))) }
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(o.Dir, name)
		switch old, err := os.ReadFile(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case generated(files[name]) && !generated(old), name == "go.mod" && !slices.Contains(strings.Fields(string(old)), codegen.Module):
			return fmt.Errorf("%s is not of a generated program; choose another folder", path)
		case !generated(files[name]) || bytes.Equal(old, files[name]):
			delete(files, name)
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
