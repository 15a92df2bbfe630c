package query

import (
	"regexp"
	"slices"
	"strings"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// statement is a keyword, a colon, and all up to the next statement.
type statement struct {
	keyword    string
	pos        expr.Pos
	start, end int // of what follows the colon
}

// entry is a pair of statements: a table with its source, a view's query with its table, or a query with its dest.
type entry struct {
	table *table
	query *cql.Query
	path  string
	pos   expr.Pos // of the path
}

// table is what "register" declares.
type table struct {
	name     expr.Token
	relation bool
	columns  []pipe.Column
}

var (
	statementStart = regexp.MustCompile(`(?m)^[ \t]*([A-Za-z]+)[ \t]*:`)
	// contentLine is the first line that is neither blank nor a comment.
	contentLine = regexp.MustCompile(`(?m)^[ \t]*([^#\s].*?)[ \t\r]*$`)
)

// parseScript reads: {"table" ":" register "source" ":" path | "vquery" ":" query "vtable" ":" register | "query" ":" query "dest" ":" path}.
func parseScript(source *expr.Source) ([]entry, error) {
	statements, err := split(source)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for ; len(statements) > 0; statements = statements[2:] {
		first := statements[0]
		partner := map[string]string{"table": "source", "vquery": "vtable", "query": "dest"}[first.keyword]
		if partner == "" {
			return nil, first.pos.Usagef("expected table, vquery or query before this %s", first.keyword)
		}
		if len(statements) < 2 || statements[1].keyword != partner {
			return nil, first.pos.Usagef("this %s needs a %s line right after it", first.keyword, partner)
		}
		var e entry
		for _, s := range statements[:2] {
			if err := e.read(s); err != nil {
				return nil, err
			}
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func split(source *expr.Source) ([]statement, error) {
	keywords := []string{"table", "source", "vquery", "vtable", "query", "dest"}
	var statements []statement
	leading := len(source.Text)
	for _, match := range statementStart.FindAllStringSubmatchIndex(source.Text, -1) {
		s := statement{strings.ToLower(source.Text[match[2]:match[3]]), expr.Pos{Source: source, Offset: match[2]}, match[1], len(source.Text)}
		if !slices.Contains(keywords, s.keyword) {
			return nil, s.pos.Usagef("there is no statement %q; nearest: %s", s.keyword, pipe.Nearest(s.keyword, keywords)[0])
		}
		if leading = min(leading, match[0]); len(statements) > 0 {
			statements[len(statements)-1].end = match[0]
		}
		statements = append(statements, s)
	}
	if stray := contentLine.FindStringSubmatchIndex(source.Text[:leading]); stray != nil {
		return nil, expr.Pos{Source: source, Offset: stray[2]}.Usagef("expected a statement such as table: or query:")
	}
	return statements, nil
}

func (e *entry) read(s statement) error {
	source := s.pos.Source
	if s.keyword == "source" || s.keyword == "dest" {
		lines := contentLine.FindAllStringSubmatchIndex(source.Text[s.start:s.end], 2)
		if len(lines) != 1 {
			return s.pos.Usagef("%s takes one line: the name of a file", s.keyword)
		}
		e.pos, e.path = expr.Pos{Source: source, Offset: s.start + lines[0][2]}, source.Text[s.start+lines[0][2]:s.start+lines[0][3]]
		return nil
	}
	p := expr.NewParser(source, s.start, s.end)
	if strings.HasSuffix(s.keyword, "query") {
		e.query = cql.Rule(p)
	} else {
		e.table = register(p)
	}
	return p.End()
}

// register = "register" ("stream" | "relation") name "(" name type {"," name type} ")" [";"].
func register(p *expr.Parser) *table {
	p.Expect("register")
	t := &table{relation: p.Accept("relation")}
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

// schema is that of the table's data file, whose ticks are in no column.
func (t *table) schema() pipe.Schema {
	return pipe.Schema{Columns: t.columns, Clock: pipe.Seconds, Relation: t.relation}
}
