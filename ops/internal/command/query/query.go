package query

import (
	"slices"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/orbitio/spanflags"
	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/plan"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Query runs one continuous query in CQL.
var Query = stage.Command{
	Name:    "query",
	Summary: "Run a continuous query in CQL.",
	Help: "CQL is SQL's select with windows, such as [range 60 seconds] or [partition by station rows 10], " +
		"and with istream, dstream and rstream to turn a relation back into a stream. " +
		"The stage's input is the stream named input.",
	Examples: []stage.Example{
		{About: "One row for each tracklet", Shell: "orbpipe query --final " +
			"'select tracklet_id, count(*), min(range), max(snr) from input group by tracklet_id'" + envisatFile},
		{About: "A sliding average",
			Shell: "orbpipe query 'istream(select avg(snr) from input [range 60 seconds])'" + envisatFile},
		{About: "The three strongest detections",
			Shell: "orbpipe query 'select range, snr from input order by snr desc limit 3'" + envisatFile},
		{About: "The step in range within each tracklet",
			Shell: "orbpipe query 'select range - lag(range) over (partition by tracklet_id) as step from input'" +
				envisatFile},
		{About: "Look each row up in a table", Shell: "orbpipe query --table sites=testdata/examples/stations.csv " +
			"\"select range, sigma_range from input, sites where station = 'TIRA'\"" + envisatFile},
	},
	New: func() stage.Stage { return new(queryOptions) },
}

type queryOptions struct {
	Query   string   `arg:"" name:"cql" help:"The query."`
	Inputs  []string `name:"input" sep:"none" placeholder:"NAME=FILE" help:"Another input; repeat a name for more files."`
	Tables  []string `name:"table" sep:"none" placeholder:"NAME=FILE" help:"An input to look rows up in, whatever its times."`
	NoDrain bool     `help:"Stop the clock at the last row."`
	Final   bool     `help:"Stop the clock at the last row, and give only the relation as it stands then."`

	Every *stage.Duration `placeholder:"D" help:"Make rstream report at each multiple of this, and not at each change."`
	Steps spanflags.Steps `embed:""`
	plan.Flags
	stage.Input
}

// mainInput is the name by which a query reads the stage's own input.
const mainInput = "input"

func (o *queryOptions) Build(p *stage.Plan) error {
	q, err := cql.Parse(o.Query)
	if err != nil {
		return err
	}
	settings := cql.Options{NoDrain: o.NoDrain, Final: o.Final, Ends: true, Processing: o.Processing(p, false)}
	settings.AllowReports = o.Steps.AllowReports
	if o.Every != nil {
		if settings.Every = o.Every.Duration; settings.Every <= 0 || !q.HasRstream() {
			return pipe.Usagef("--every must be longer than zero, and needs a query with rstream")
		}
	}
	inputs, err := o.connect(p, q, settings)
	if err != nil {
		return err
	}
	return plan.Then(p, q, inputs, settings)
}

// named lists the inputs of --input and --table, each with all its files.
func (o *queryOptions) named() (inputs []plan.Input, err error) {
	for i, flag := range slices.Concat(o.Inputs, o.Tables) {
		name, file, _ := strings.Cut(flag, "=")
		in := plan.Input{Name: name, Table: i >= len(o.Inputs)}
		if name == "" || file == "" || strings.EqualFold(name, mainInput) {
			return nil, pipe.Usagef("%s takes NAME=FILE, with a name other than %s, not %q", flagOf(in), mainInput, flag)
		}
		at := slices.IndexFunc(inputs, func(other plan.Input) bool { return strings.EqualFold(other.Name, name) })
		if at < 0 {
			at, inputs = len(inputs), append(inputs, in)
		}
		if inputs[at].Table != in.Table {
			return nil, pipe.Usagef("%s is named by both --input and --table", name)
		}
		if err := plan.CheckTable(file); err != nil && in.Table {
			return nil, err
		}
		inputs[at].Files = append(inputs[at].Files, file)
	}
	return inputs, nil
}

func flagOf(in plan.Input) string {
	if in.Table {
		return "--table"
	}
	return "--input"
}

// connect adds a source for each input that the query reads. The flags for reading apply to the stage's own input, or
// to the other files if the query does not read that.
func (o *queryOptions) connect(p *stage.Plan, q *cql.Query, settings cql.Options) ([]plan.Input, error) {
	others, err := o.named()
	if err != nil {
		return nil, err
	}
	names := []string{mainInput}
	for _, in := range others {
		names = append(names, in.Name)
	}
	if err := q.Check(names, settings); err != nil {
		return nil, err
	}
	var inputs []plan.Input
	reading := o.ReadOptions
	if q.Reads(mainInput) {
		stream, err := p.Input(o.Input)
		if err != nil {
			return nil, err
		}
		inputs, reading = []plan.Input{{Name: mainInput, Stream: stream, Input: o.Input}}, formats.ReadOptions{}
	} else if !p.First() || len(o.Files) > 0 {
		return nil, pipe.Usagef("the query does not read %s, which is what this stage is given", mainInput)
	}
	for _, in := range others {
		if !q.Reads(in.Name) {
			p.Log.Warn("the query does not read " + flagOf(in) + " " + in.Name)
			continue
		}
		in.ReadOptions, in.Stream = reading, p.Read(in.Files, reading)
		inputs = append(inputs, in)
	}
	return inputs, nil
}
