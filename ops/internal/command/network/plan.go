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
	Text string `arg:"" name:"expression" help:"An expression over streams, such as 'x * y', or a CQL join."`

	Stream map[string]string `placeholder:"NAME=SOURCE" mapsep:"none" help:"A stream's source (default: NAME.csv)."`
	Fields map[string]string `placeholder:"NAME=FIELDS" mapsep:"none" help:"Its fields, as in x='ts, id integer'."`
	Rows   map[string]int    `placeholder:"NAME=N" mapsep:"none" help:"Take its aggregates over its last N items."`

	asked []string // the streams that the text names
}

var queryPattern = regexp.MustCompile(`(?i)^[\s(]*(select\b|[idr]stream\s*\()`)

func (o *planOptions) Build(plan *stage.Plan) error {
	write := planner.Expression
	if queryPattern.MatchString(o.Text) {
		write = planner.Query
		if len(o.Rows) > 0 {
			return pipe.Usagef("--rows is for an expression; a query gives its windows itself, as in x [rows 10]")
		}
	}
	root, err := write(o.Text, o.stream)
	if err != nil {
		return &pipe.UsageError{Cause: err}
	}
	flagged := slices.Concat(slices.Sorted(maps.Keys(o.Stream)), slices.Sorted(maps.Keys(o.Fields)))
	for _, name := range append(flagged, slices.Sorted(maps.Keys(o.Rows))...) {
		if !slices.Contains(o.asked, name) {
			return pipe.Usagef("a flag names the stream %s, but the streams are %s", name, strings.Join(o.asked, ", "))
		}
	}
	text := root.XML()
	root, err = document.Read(strings.NewReader(text), "plan")
	if err == nil {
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
	if s.Endpoint, err = network.ParseEndpoint(cmp.Or(o.Stream[name], name+".csv")); err != nil {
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
	return network.Field{Name: name, Kind: defaultKind(name)}
}

// defaultKind gives the kind of a field of which only the name is known.
func defaultKind(name string) network.Kind {
	if pipe.NewSchema(name).Clock == pipe.ISO {
		return network.Time
	}
	return network.Double
}

// fieldsOf infers the fields of a file from its first rows.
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
		rows++
		if rows == sample {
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
		fields[i].Kind = cmp.Or(f.Kind, defaultKind(f.Name))
	}
	return fields, nil
}

// widen gives the kind that holds both a cell and the earlier cells of its column.
// A number with leading zeros is an id, and so text.
func widen(kind network.Kind, cell []byte) network.Kind {
	if len(cell) == 0 {
		return kind
	}
	own := network.Text
	var value expr.Value
	value.Read(cell)
	switch {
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
