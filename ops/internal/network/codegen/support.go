package codegen

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"orbpipe/ops/internal/io/socket/tcp"
	"orbpipe/ops/internal/network/container"
	"orbpipe/ops/internal/network/edge"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

// support is a package of orbpipe that a generated module carries, so that both compute with the same code.
type support struct {
	name   string
	source fs.FS
	// parts names what is taken from the files that are not taken whole. A type comes with its methods.
	parts map[string]string
	// standIns replace what the parts refer to, but do not need.
	standIns string
}

func supports() []support {
	return []support{
		{name: "pipe", source: pipe.Portable()},
		{name: "expr", source: expr.Portable(), parts: map[string]string{"compile.go": "Truth False", "cell.go": "Class NumberClass Value cellTime"}},
		{name: "container", source: container.Portable()},
		{name: "tcp", source: tcp.Portable()},
		{name: "edge", source: edge.Portable()},
		{
			name: "relational", source: relational.Portable(), parts: map[string]string{"queue.go": "ring", "summary.go": "accumulator tally"},
			standIns: "type operand struct{ expr.Value }\n\ntype state struct{}\n\nfunc (*state) hold(int, int) {}\n",
		},
	}
}

// addTo adds the package's files to a module.
func (s support) addTo(files map[string][]byte) error {
	entries, err := fs.ReadDir(s.source, ".")
	if err != nil {
		return err
	}
	bodies := map[string]string{}
	if s.standIns != "" {
		bodies["standins.go"] = s.standIns
	}
	for _, entry := range entries {
		if bodies[entry.Name()], err = s.declarations(entry.Name()); err != nil {
			return err
		}
	}
	for name, body := range bodies {
		if files["internal/"+s.name+"/"+name], err = goFile(Header, s.name, body); err != nil {
			return err
		}
	}
	return nil
}

func (s support) declarations(name string) (string, error) {
	text, err := fs.ReadFile(s.source, name)
	if err != nil {
		return "", err
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
	if err != nil {
		return "", err
	}
	var body strings.Builder
	wanted, start := strings.Fields(s.parts[name]), file.Name.End()
	for _, declaration := range file.Decls {
		if own := nameOf(declaration); own != "" && (len(wanted) == 0 || slices.Contains(wanted, own)) {
			body.Write(text[start-file.FileStart : declaration.End()-file.FileStart])
		}
		start = declaration.End()
	}
	return body.String(), nil
}

// nameOf gives the first name that is declared, the type of a method, or nothing for imports.
func nameOf(declaration ast.Node) string {
	switch d := declaration.(type) {
	case *ast.GenDecl:
		if d.Tok == token.IMPORT {
			return ""
		}
	case *ast.FuncDecl:
		if d.Recv != nil {
			declaration = d.Recv.List[0].Type
		}
	}
	for node := range ast.Preorder(declaration) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

// importsOf gives the import declaration that some code needs.
func importsOf(code string) (string, error) {
	known := map[string]string{}
	for _, path := range strings.Fields(`bytes cmp context encoding/binary errors flag fmt hash/maphash io iter log math math/bits math/rand/v2
		net os os/exec os/signal path/filepath slices strconv strings sync sync/atomic syscall time unicode/utf8`) {
		parts := strings.Split(strings.TrimSuffix(path, "/v2"), "/")
		known[parts[len(parts)-1]] = path
	}
	for _, s := range supports() {
		known[s.name] = Module + "/internal/" + s.name
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+code, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	used := map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok && selector.Sel.IsExported() {
			if name, ok := selector.X.(*ast.Ident); ok && known[name.Name] != "" {
				used[known[name.Name]] = true
			}
		}
	}
	var standard, own string
	for _, path := range slices.Sorted(maps.Keys(used)) {
		if strings.HasPrefix(path, Module) {
			own += `"` + path + "\"\n"
		} else {
			standard += `"` + path + "\"\n"
		}
	}
	if len(used) == 0 {
		return "", nil
	}
	return "import (\n" + standard + "\n" + own + ")\n", nil
}
