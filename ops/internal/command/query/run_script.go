package query

import (
	"regexp"
	"slices"
	"strings"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// scriptStatement is a keyword, a colon, and the text up to the next statement.
type scriptStatement struct {
	keyword    string
	pos        expr.Pos
	start, end int // of what follows the colon
}

// scriptEntry is a pair of statements: a table with its source, a view's query with its table, or a query with its
// dest.
type scriptEntry struct {
	table *scriptTable
	query *cql.Query
	path  string
	pos   expr.Pos // of the path
}

// scriptTable is what "register" declares.
type scriptTable struct {
	name     expr.Token
	relation bool
	columns  []pipe.Column
}

var (
	statementStart = regexp.MustCompile(`(?m)^[ \t]*([A-Za-z]+)[ \t]*:`)
	// contentLine is the first line that is neither blank nor a comment.
	contentLine = regexp.MustCompile(`(?m)^[ \t]*([^#\s].*?)[ \t\r]*$`)
)

// parseScript parses: {"table" ":" register "source" ":" path | "vquery" ":" query "vtable" ":" register | "query" ":"
// query "dest" ":" path}.
func parseScript(source *expr.Source) ([]scriptEntry, error) {
	statements, err := splitStatements(source)
	if err != nil {
		return nil, err
	}
	var entries []scriptEntry
	for ; len(statements) > 0; statements = statements[2:] {
		first := statements[0]
		partner := map[string]string{"table": "source", "vquery": "vtable", "query": "dest"}[first.keyword]
		if partner == "" {
			return nil, first.pos.Usagef("expected table, vquery or query before this %s", first.keyword)
		}
		if len(statements) < 2 || statements[1].keyword != partner {
			return nil, first.pos.Usagef("this %s needs a %s line right after it", first.keyword, partner)
		}
		var e scriptEntry
		for _, s := range statements[:2] {
			if err := e.read(s); err != nil {
				return nil, err
			}
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func splitStatements(source *expr.Source) ([]scriptStatement, error) {
	keywords := []string{"table", "source", "vquery", "vtable", "query", "dest"}
	var statements []scriptStatement
	leading := len(source.Text)
	for _, match := range statementStart.FindAllStringSubmatchIndex(source.Text, -1) {
		keyword := strings.ToLower(source.Text[match[2]:match[3]])
		s := scriptStatement{keyword, expr.Pos{Source: source, Offset: match[2]}, match[1], len(source.Text)}
		if !slices.Contains(keywords, keyword) {
			return nil, s.pos.Usagef("there is no statement %q; nearest: %s", keyword, pipe.Nearest(keyword, keywords)[0])
		}
		leading = min(leading, match[0])
		if len(statements) > 0 {
			statements[len(statements)-1].end = match[0]
		}
		statements = append(statements, s)
	}
	if stray := contentLine.FindStringSubmatchIndex(source.Text[:leading]); stray != nil {
		return nil, expr.Pos{Source: source, Offset: stray[2]}.Usagef("expected a statement such as table: or query:")
	}
	return statements, nil
}

func (e *scriptEntry) read(s scriptStatement) error {
	source := s.pos.Source
	if s.keyword == "source" || s.keyword == "dest" {
		lines := contentLine.FindAllStringSubmatchIndex(source.Text[s.start:s.end], 2)
		if len(lines) != 1 {
			return s.pos.Usagef("%s takes one line: the name of a file", s.keyword)
		}
		start, end := s.start+lines[0][2], s.start+lines[0][3]
		e.pos, e.path = expr.Pos{Source: source, Offset: start}, source.Text[start:end]
		return nil
	}
	p := expr.NewParser(source, s.start, s.end)
	if strings.HasSuffix(s.keyword, "query") {
		e.query = cql.Rule(p)
	} else {
		e.table = parseRegister(p)
	}
	return p.End()
}

// parseRegister = "register" ("stream" | "relation") name "(" name type {"," name type} ")" [";"].
func parseRegister(p *expr.Parser) *scriptTable {
	p.Expect("register")
	t := &scriptTable{relation: p.Accept("relation")}
	if !t.relation && !p.Accept("stream") {
		p.Expected("stream or relation")
	}
	t.name = p.Name("a name")
	p.Expect("(")
	seen := map[string]bool{}
	t.columns = expr.CommaList(p, func() pipe.Column {
		name := p.Name("a column's name")
		if seen[strings.ToLower(name.Text)] {
			p.Failf(name.Pos, "two columns are named %q", name.Text)
		}
		seen[strings.ToLower(name.Text)] = true
		return pipe.Column{Name: name.Text, Type: p.Type()}
	})
	p.Expect(")")
	p.Accept(";")
	return t
}

// schema returns the schema of the table's data file, whose ticks are in the stamps and not in a column.
func (t *scriptTable) schema() pipe.Schema {
	return pipe.Schema{Columns: t.columns, Clock: pipe.Seconds, Relation: t.relation}
}
