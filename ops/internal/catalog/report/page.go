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

	"github.com/dustin/go-humanize"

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
	Judgement      *judgement // nil without the truth
	Note           string
	Approaches     *Approaches // nil unless asked for

	Figures                                            map[string]float64 // by their names in the summary table
	Topics                                             []topic
	Activity                                           *chart.Figure
	Growth, Pending, Uncertainty, Orbits, Errors, Real *chart.Figure
	Missed                                             []*trueObject
	MoreMissed                                         int
	Stations                                           []*station
	Objects                                            objectList
}

// Page gives the report as HTML that needs no other file.
func (r *Report) Page() ([]byte, error) {
	layout, err := template.New("page").Option("missingkey=error").Funcs(template.FuncMap{
		"svg": svg, "svgs": svgs, "minute": minute, "grouped": grouped, "anchor": anchor,
		"count": humanize.Commaf, "percent": percent, "length": length, "brief": brief,
		"biasChart": r.biasChart, "charted": func(i int) bool { return i < chartedStations },
		"times": func(a, b float64) float64 { return a * b },
		"plus":  func(a, b float64) float64 { return a + b },
		"minus": func(a, b float64) float64 { return a - b },
		"over":  func(a, b float64) float64 { return a / b },
	}).Parse(pageText)
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256([]byte(pageScript))
	digest := base64.StdEncoding.EncodeToString(hash[:])
	p := page{
		Name: r.Name, Topics: r.topics(), Activity: r.activityChart(), From: minute(r.first), To: minute(r.last),
		Approaches: r.Approaches,
		Style:      template.CSS(pageStyle), Script: template.JS(pageScript),
		Policy:  "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-" + digest + "'",
		Figures: map[string]float64{}, Orbits: r.orbitChart(), Stations: r.stations, Objects: r.objectList(),
		Uncertainty: r.historyChart("position sigma", func(s sample) float64 { return s.sigma }),
	}
	for _, f := range r.figures() {
		p.Figures[f.name] = f.value
	}
	p.Growth, p.Pending = r.growthCharts()
	if r.judgement != nil {
		p.Judgement, p.Note = r.judgement, r.Warning()
		p.Missed, p.MoreMissed = r.judgement.missed()
		p.Errors = r.historyChart("position error", func(s sample) float64 { return s.positionError })
		p.Real = realismChart(r.chiSquares())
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

// svg draws a figure at a width that suits a phone. It trusts package chart, which escapes every name.
func svg(figure *chart.Figure) (template.HTML, error) {
	narrow := *figure
	narrow.Width = narrowWidth
	drawn, err := narrow.SVG()
	return template.HTML(drawn), err
}

// svgs also draws it at a greater width. The style sheet shows the one that fits.
func svgs(figure *chart.Figure, width int) (template.HTML, error) {
	narrow, narrowErr := svg(figure)
	figure.Width = width
	wide, err := figure.SVG()
	both := `<div class="narrow">` + narrow + `</div><div class="wide">` + template.HTML(wide) + `</div>`
	return both, cmp.Or(narrowErr, err)
}

// anchor gives the id of a station's figure, which is safe whatever its name.
func anchor(station string) string { return fmt.Sprintf("station-%x", station) }

func grouped(n int) string { return humanize.Comma(int64(n)) }

func minute(t pipe.Time) string {
	if instant(t) == "" {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04")
}

const unknown = "–"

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
	case math.IsInf(value, 1):
		return "∞"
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

// Completeness gives the share of a kind's objects that are catalogued.
func (k *kind) Completeness() float64 { return share(k.Catalogued, k.Seen) }

// Kinds gives the commonest kinds and, if there are several, their sum.
func (j *judgement) Kinds() []*kind {
	const most = 30
	kinds := slices.Clone(j.kinds[:min(len(j.kinds), most)])
	if len(kinds) > 1 {
		kinds = append(kinds, &j.all)
	}
	return kinds
}

// missed gives the true objects with the most tracklets that are not catalogued, and how many more there are.
func (j *judgement) missed() (listed []*trueObject, more int) {
	const most = 10
	missed := slices.DeleteFunc(slices.Clone(j.seen), func(o *trueObject) bool { return o.catalogued != nil })
	slices.SortStableFunc(missed, func(a, b *trueObject) int { return cmp.Compare(b.Tracklets, a.Tracklets) })
	return missed[:min(len(missed), most)], max(len(missed)-most, 0)
}
