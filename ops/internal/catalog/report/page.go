package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed" // the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strconv"

	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/chart"
	"orbpipe/pipe"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// page is what the template is given. Only the style, the script and the charts are trusted as markup.
type page struct {
	Name, From, To string
	Style          template.CSS
	Script         template.JS
	Policy         string
	Note           string

	Cards, TruthCards                                  []card
	Growth, Pending, Uncertainty, Orbits, Errors, Real *chart.Figure
	Kinds, Missed                                      grid
	MoreMissed                                         int
	Stations                                           []stationPart
	Objects                                            objectList
}

// card is one headline figure.
type card struct {
	Label, Value, Detail string
	Alarm                bool
}

// grid is a small table whose first columns, as many as Words, are text.
type grid struct {
	Words   int
	Columns []string
	Rows    [][]string
}

type stationPart struct {
	Name, Detail string
	Residuals    grid
	Chart        *chart.Figure // nil where there are too many stations
}

// Page gives the report as HTML that needs no other file.
func (r *Report) Page() ([]byte, error) {
	layout, err := template.New("page").Funcs(template.FuncMap{"svg": svg}).Parse(pageText)
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256([]byte(pageScript))
	digest, t := base64.StdEncoding.EncodeToString(hash[:]), r.totals()
	p := page{
		Name: r.name, From: minute(r.first), To: minute(r.last),
		Style: template.CSS(pageStyle), Script: template.JS(pageScript),
		Policy: "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-" + digest + "'",
		Cards:  r.cards(&t), Orbits: r.orbitChart(), Stations: r.stationParts(), Objects: r.objectList(),
		Uncertainty: r.historyChart("position sigma", func(s sample) float64 { return s.sigma }),
	}
	p.Growth, p.Pending = r.growthCharts()
	if r.judgement != nil {
		p.TruthCards, p.Kinds, p.Note = r.truthCards(&t), r.judgement.kindGrid(), r.Warning()
		p.Missed, p.MoreMissed = r.judgement.missedGrid()
		p.Errors = r.historyChart("position error", func(s sample) float64 { return s.positionError })
		p.Real = realismChart(&t)
	}
	var out bytes.Buffer
	err = layout.Execute(&out, p)
	return out.Bytes(), err
}

// Warning says what the truth leaves unjudged, or is empty.
func (r *Report) Warning() string {
	if r.judgement == nil || r.judgement.unknown == 0 {
		return ""
	}
	return fmt.Sprintf("the truth lacks %d of the catalogue's %d tracklets, which are not judged", r.judgement.unknown,
		len(r.tracklets))
}

// svg trusts package chart, which escapes every name.
func svg(figure *chart.Figure) (template.HTML, error) {
	drawn, err := figure.SVG()
	return template.HTML(drawn), err
}

func minute(t pipe.Time) string {
	if instant(t) == "" {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04")
}

const unknown = "–"

// grouped writes a count with commas.
func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

// percent writes a share, and never rounds it to 0% or 100%.
func percent(share float64) string {
	switch {
	case math.IsNaN(share):
		return unknown
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0.999 && share < 1:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// brief gives about three digits.
func brief(value float64) string {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return unknown
	case size >= 100:
		return fmt.Sprintf("%.0f", value)
	case size >= 10:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

func length(km float64) string {
	switch {
	case math.IsNaN(km):
		return unknown
	case km < 1:
		return brief(1000*km) + " m"
	}
	return brief(km) + " km"
}

func (r *Report) cards(t *totals) []card {
	s := t.standings
	gone := fmt.Sprintf("%s lost, %s decayed, %s merged",
		grouped(s[catalog.Lost]), grouped(s[catalog.Decayed]), grouped(s[catalog.Merged]))
	return []card{
		{"Active objects", grouped(s[catalog.Active]), gone, false},
		{"Tracklets", grouped(len(r.tracklets)), "stations: " + grouped(len(r.stations)), false},
		{"Pending", grouped(t.pending), percent(share(t.pending, len(r.tracklets))) + " of the tracklets", false},
		medianCard("Median position sigma", t.sigmas),
	}
}

func medianCard(label string, km spread) card {
	return card{Label: label, Value: length(km.quantile(0.5)), Detail: "95th percentile " + length(km.quantile(0.95))}
}

func (r *Report) truthCards(t *totals) []card {
	const leastInside = 0.9
	j := r.judgement
	wrong, bad, inside := j.all.wrong+j.falseTracklets.wrong, t.verdicts[spurious]+t.verdicts[duplicate], t.inside(0.95)
	found := fmt.Sprintf("%s of %s objects seen", grouped(j.all.catalogued), grouped(j.all.seen))
	faults := fmt.Sprintf("%s false, %s duplicate", grouped(t.verdicts[spurious]), grouped(t.verdicts[duplicate]))
	realism := "errors are " + brief(t.covarianceScale()) + " × the sigmas"
	return []card{
		{"Completeness", percent(share(j.all.catalogued, j.all.seen)), found, false},
		{"False and duplicate objects", grouped(bad), faults, bad > 0},
		{"Wrong links", grouped(wrong), percent(share(wrong, len(r.tracklets)-j.unknown)) + " of the tracklets",
			wrong > 0},
		medianCard("Median position error", t.positionErrors),
		{"Truth in the 95% ellipsoid", percent(inside), realism, inside < leastInside},
	}
}

func (t *tally) grouped() []string {
	return []string{grouped(t.tracklets), grouped(t.right), grouped(t.split), grouped(t.wrong), grouped(t.pending)}
}

func (j *judgement) kindGrid() grid {
	const most = 30
	g := grid{Words: 1, Columns: []string{
		"Kind", "Seen", "Linkable", "Catalogued", "Completeness",
		"Tracklets", "Right", "On duplicates", "Wrong", "Pending",
	}}
	kinds, all := slices.Clone(j.kinds[:min(len(j.kinds), most)]), j.all
	all.name = "all kinds"
	if len(kinds) > 1 {
		kinds = append(kinds, &all)
	}
	for _, k := range kinds {
		cells := []string{k.name, grouped(k.seen), grouped(k.linkable), grouped(k.catalogued)}
		g.Rows = append(g.Rows, slices.Concat(cells, []string{percent(share(k.catalogued, k.seen))}, k.grouped()))
	}
	if j.falseTracklets.tracklets > 0 {
		g.Rows = append(g.Rows, append([]string{"false tracklets", "", "", "", ""}, j.falseTracklets.grouped()...))
	}
	return g
}

// missedGrid gives the true objects with the most tracklets that are not catalogued, and how many more there are.
func (j *judgement) missedGrid() (g grid, more int) {
	const most = 10
	missed := slices.DeleteFunc(slices.Clone(j.seen), func(o *trueObject) bool { return o.catalogued != nil })
	slices.SortStableFunc(missed, func(a, b *trueObject) int { return cmp.Compare(b.tracklets, a.tracklets) })
	g = grid{Words: 2, Columns: []string{"True object", "Kind", "Tracklets", "Wrong", "Pending"}}
	for _, o := range missed[:min(len(missed), most)] {
		g.Rows = append(g.Rows, []string{o.id, o.kind, grouped(o.tracklets), grouped(o.wrong), grouped(o.pending)})
	}
	return g, len(missed) - len(g.Rows)
}

func (r *Report) stationParts() (parts []stationPart) {
	const mostCharts = 24
	for i, s := range r.stations {
		part := stationPart{
			Name: s.Name, Detail: fmt.Sprintf("%s tracklets, %s pending", grouped(s.tracklets), grouped(s.pending)),
			Residuals: grid{Words: 1, Columns: []string{"Residual", "Mean", "RMS", "Sigma", "RMS / sigma"}},
		}
		for _, f := range s.fitted() {
			name, unit, scale := displayUnit(f.kind)
			cells := []string{brief(scale * f.mean), brief(scale * f.rms), brief(scale * f.sigma), brief(f.rms / f.sigma)}
			part.Residuals.Rows = append(part.Residuals.Rows, append([]string{name + " (" + unit + ")"}, cells...))
		}
		if i < mostCharts && len(part.Residuals.Rows) > 0 {
			part.Chart = r.residualChart(s)
		}
		parts = append(parts, part)
	}
	return parts
}
