package network

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/document"
	"orbpipe/ops/internal/network/planner"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type planOptions struct {
	Text   string            `arg:"" name:"expression" help:"An expression over streams, such as '(x * y) + (x * z)', or a CQL join."`
	Stream map[string]string `placeholder:"NAME=SOURCE" mapsep:"none" help:"Where a stream comes from: a file, - or tcp://HOST:PORT to listen at (default: NAME.csv). May be repeated."`
	Fields map[string]string `placeholder:"NAME=FIELDS" mapsep:"none" help:"A stream's fields, as in x='ts, id integer, site text' (default: those of its file, or else ts and value). May be repeated."`
	Rows   map[string]int    `placeholder:"NAME=N" mapsep:"none" help:"Take an expression's aggregate functions over the last N items of this stream. May be repeated."`

	asked []string
}

var queryPattern = regexp.MustCompile(`(?i)^[\s(]*(select\b|[idr]stream\s*\()`)

func (o *planOptions) Build(plan *stage.Plan) error {
	write := planner.Expression
	if queryPattern.MatchString(o.Text) {
		if write = planner.Query; len(o.Rows) > 0 {
			return pipe.Usagef("--rows is for an expression; a query gives its windows itself, as in x [rows 10]")
		}
	}
	root, err := write(o.Text, o.stream)
	if err != nil {
		return &pipe.UsageError{Cause: err}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(o.Stream)), slices.Sorted(maps.Keys(o.Fields)), slices.Sorted(maps.Keys(o.Rows))) {
		if !slices.Contains(o.asked, name) {
			return pipe.Usagef("a flag names the stream %s, but the streams are %s", name, strings.Join(o.asked, ", "))
		}
	}
	text := root.XML()
	if root, err = document.Read(strings.NewReader(text), "plan"); err == nil {
		_, _, err = network.Compile(root, "plan", commands(plan))
	}
	if err != nil {
		return pipe.Usagef("these streams give no valid network:\n%w", err)
	}
	show(plan, text)
	return nil
}

func (o *planOptions) stream(name string) (s *planner.Stream, err error) {
	if !document.IsName(name) {
		return nil, fmt.Errorf("%q cannot name a stream: use A-Z, a-z, 0-9 and _", name)
	}
	o.asked, s = append(o.asked, name), &planner.Stream{Name: name, Rows: o.Rows[name]}
	if s.Endpoint, err = endpoint(cmp.Or(o.Stream[name], name+".csv")); err != nil {
		return nil, err
	}
	if info, err := os.Stat(s.File); o.Fields[name] == "" && err == nil && info.Mode().IsRegular() {
		s.Fields, err = fieldsOf(s.File)
		return s, err
	} else if o.Fields[name] == "" && o.Stream[name] != "" && s.File != "" && err != nil {
		return nil, fmt.Errorf("%w; without the file, give --fields", err)
	}
	s.Fields, err = expr.ParseWith(cmp.Or(o.Fields[name], "ts, value"), func(p *expr.Parser) []network.Field {
		return expr.CommaList(p, func() network.Field { return field(p) })
	})
	return s, err
}

// field = name ["double" | "integer" | "text" | "time"].
func field(p *expr.Parser) network.Field {
	name := p.Name("the name of a field").Text
	if p.At("double", "integer", "text", "time") {
		return network.Field{Name: name, Kind: network.Kind(strings.ToLower(p.Take().Text))}
	}
	if pipe.NewSchema(name).Clock == pipe.ISO {
		return network.Field{Name: name, Kind: network.Time}
	}
	return network.Field{Name: name, Kind: network.Double}
}

// fieldsOf tells the fields of a file from its first rows.
func fieldsOf(file string) ([]network.Field, error) {
	const sample = 1000
	var fields []network.Field
	rows, enough := 0, errors.New("enough")
	err := input.EachRow(file, formats.Origin{Warn: func(string) {}}, func(schema pipe.Schema) error {
		for _, name := range schema.Names() {
			fields = append(fields, network.Field{Name: name})
		}
		return nil
	}, func(row pipe.Row, _ pipe.Stamp) error {
		for i := range fields {
			fields[i].Kind = widen(fields[i].Kind, row.Cell(i))
		}
		if rows++; rows == sample {
			return enough
		}
		return nil
	})
	if err != nil && !errors.Is(err, enough) {
		return nil, err
	}
	if fields == nil {
		return nil, fmt.Errorf("%s has no header; give --fields", file)
	}
	for i, f := range fields {
		if fields[i].Kind = cmp.Or(f.Kind, network.Double); f.Kind == "" && pipe.NewSchema(f.Name).Clock == pipe.ISO {
			fields[i].Kind = network.Time
		}
	}
	return fields, nil
}

// widen gives the kind that also holds a cell. A number with leading zeros is an id, and so text.
func widen(kind network.Kind, cell []byte) network.Kind {
	if len(cell) == 0 {
		return kind
	}
	own := network.Text
	var value expr.Value
	switch value.Read(cell); {
	case value.Class == expr.TimeClass:
		own = network.Time
	case value.Class == expr.NumberClass && (len(cell) == 1 || cell[0] != '0' || cell[1]-'0' > 9):
		own = network.Double
	}
	if kind != "" && kind != own {
		return network.Text
	}
	return own
}
