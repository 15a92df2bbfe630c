package query

import (
	"slices"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/plan"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

const envisatFile = " testdata/examples/envisat.csv"

// Query is the query command.
var Query = stage.Command{
	Name:    "query",
	Summary: "Run a continuous query in CQL.",
	Help: "CQL is SQL's select with windows, such as [range 60 seconds] or [partition by station rows 10], and with istream, dstream and " +
		"rstream to turn a relation back into a stream. The stage's input is the stream named input.",
	Examples: []stage.Example{
		{About: "One row for each tracklet", Shell: "orbpipe query --final 'select tracklet_id, count(*), min(range), max(snr) from input group by tracklet_id'" + envisatFile},
		{About: "A sliding average", Shell: "orbpipe query 'istream(select avg(snr) from input [range 60 seconds])'" + envisatFile},
		{About: "Look each row up in a table", Shell: "orbpipe query --input sites=testdata/examples/stations.csv " +
			"\"select range, sigma_range from input, sites where station = 'TIRA'\"" + envisatFile},
	},
	New: func() stage.Stage { return new(queryOptions) },
}

type queryOptions struct {
	Query      string          `arg:"" name:"cql" help:"The query."`
	Inputs     []string        `name:"input" sep:"none" placeholder:"NAME=FILE" help:"Another input; give a name again for more files."`
	NoDrain    bool            `help:"Stop the clock at the last row."`
	Final      bool            `help:"Stop the clock at the last row, and give only the relation as it stands then."`
	Every      *stage.Duration `placeholder:"D" help:"Make rstream report at each multiple of this, and not at each change."`
	Processing plan.Flags      `embed:""`
	stage.Input
}

const ownInput = "input"

func (o *queryOptions) Build(chain *stage.Plan) error {
	q, err := cql.Parse(o.Query)
	if err != nil {
		return err
	}
	settings := cql.Options{NoDrain: o.NoDrain, Final: o.Final, Processing: o.Processing.Processing(chain, false)}
	if o.Every != nil {
		reports := false
		q.Walk(func(inner *cql.Query) { reports = reports || inner.Form == cql.Rstream })
		if settings.Every = o.Every.Duration; settings.Every <= 0 || !reports {
			return pipe.Usagef("--every must be longer than zero, and needs a query with rstream")
		}
	}
	inputs, err := o.named()
	if err != nil {
		return err
	}
	if inputs, err = o.connect(chain, q, inputs, settings); err != nil {
		return err
	}
	return plan.Then(chain, q, inputs, settings)
}

// named reads the --input flags.
func (o *queryOptions) named() ([]plan.Input, error) {
	var inputs []plan.Input
	for _, flag := range o.Inputs {
		name, file, _ := strings.Cut(flag, "=")
		if name == "" || file == "" || strings.EqualFold(name, ownInput) {
			return nil, pipe.Usagef("--input takes NAME=FILE, with a name other than %s, not %q", ownInput, flag)
		}
		i := slices.IndexFunc(inputs, func(in plan.Input) bool { return strings.EqualFold(in.Name, name) })
		if i < 0 {
			i, inputs = len(inputs), append(inputs, plan.Input{Name: name})
		}
		inputs[i].Files = append(inputs[i].Files, file)
	}
	return inputs, nil
}

// connect gives each input its stream. The flags for reading are for the stage's own input, if the query reads that.
func (o *queryOptions) connect(chain *stage.Plan, q *cql.Query, named []plan.Input, settings cql.Options) ([]plan.Input, error) {
	names := []string{ownInput}
	for _, in := range named {
		names = append(names, in.Name)
	}
	if err := q.Check(names, settings); err != nil {
		return nil, err
	}
	var inputs []plan.Input
	reading := o.ReadOptions
	if q.Reads(ownInput) {
		stream, err := chain.Input(o.Input)
		if err != nil {
			return nil, err
		}
		inputs, reading = append(inputs, plan.Input{Name: ownInput, Stream: stream, Input: o.Input}), formats.ReadOptions{}
	} else if !chain.First() || len(o.Files) > 0 {
		return nil, pipe.Usagef("the query does not read %s, which is what this stage is given", ownInput)
	}
	for _, in := range named {
		if !q.Reads(in.Name) {
			chain.Log.Warn("the query does not read --input " + in.Name)
			continue
		}
		in.Stream, in.ReadOptions = chain.Read(in.Files, reading), reading
		inputs = append(inputs, in)
	}
	return inputs, nil
}
