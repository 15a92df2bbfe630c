package network_test

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/codegen"
	"orbpipe/ops/internal/network/document"
	"orbpipe/ops/internal/network/machine"
	"orbpipe/pipe"
)

// FuzzNetwork checks that any text is either refused with its name, or can be drawn, compiled and generated.
func FuzzNetwork(f *testing.F) {
	examples, err := filepath.Glob("../../../testdata/examples/networks/*.xml")
	if err != nil || len(examples) == 0 {
		f.Fatal("no examples", err)
	}
	for _, name := range examples {
		text, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Add([]byte(strings.Repeat("<NETWORK>", 10_000)))
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := use(text); err != nil && !strings.HasPrefix(err.Error(), "app.xml:") {
			t.Errorf("the error names no place: %v", err)
		}
	})
}

// TestRewiredNetworks swaps the parts of valid networks. That gets past the grammar, as changed bytes seldom do.
func TestRewiredNetworks(t *testing.T) {
	accepted := 0
	names := []string{"examples/networks/modules.xml", "examples/networks/products.xml", "networks/results.xml"}
	for _, name := range names {
		text, err := os.ReadFile("../../../testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for seed := range uint64(150) {
			root, err := document.Read(bytes.NewReader(text), name)
			if err != nil {
				t.Fatal(err)
			}
			random := rand.New(rand.NewPCG(seed, 0))
			for range 1 + random.IntN(4) {
				rewire(random, root)
			}
			switch err := pipe.Guard(func() error { return use([]byte(root.XML())) }); {
			case err == nil:
				accepted++
			case !strings.HasPrefix(err.Error(), "app.xml:"):
				t.Fatalf("%s, seed %d: %v\n%s", name, seed, err, root.XML())
			}
		}
	}
	if accepted < 50 {
		t.Errorf("only %d were valid", accepted)
	}
}

// rewire gives one element an attribute's value, or a child, of another of its kind.
func rewire(random *rand.Rand, root *document.Element) {
	all := []*document.Element{root}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Children...)
	}
	to := all[1+random.IntN(len(all)-1)]
	all = slices.DeleteFunc(all, func(e *document.Element) bool { return e.Name != to.Name })
	from := all[random.IntN(len(all))]
	switch {
	case len(from.Children) > 0 && random.IntN(2) == 0:
		at := random.IntN(len(to.Children) + 1)
		to.Children = slices.Insert(to.Children, at, from.Children[random.IntN(len(from.Children))])
	case len(to.Attributes) > 0:
		changed := &to.Attributes[random.IntN(len(to.Attributes))]
		changed.Value = cmp.Or(from.Get(changed.Name), changed.Value)
	}
}

func use(text []byte) error {
	root, err := document.Read(bytes.NewReader(text), "app.xml")
	if err != nil {
		return err
	}
	n, _, err := network.Compile(root, "app.xml", func([]string) error { return nil })
	if err != nil {
		return err
	}
	n.Dot()
	for _, stage := range n.Stages {
		graph, functions := new(pipe.Graph), machine.Functions{}
		for _, step := range stage.Steps() {
			functions[step.Name] = machine.User(func(_, _ *struct{}) bool { return true })
		}
		streams := machine.AddSources(graph, stage, func(*network.Port) pipe.Source { return new(input.Files) })
		machine.Add(graph, stage, streams, functions)
	}
	_, err = codegen.Generate(n)
	return err
}
