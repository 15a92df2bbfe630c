package spaceweather

import (
	"bytes"
	"math"
	"os"
	"strings"
	"testing"

	"orbpipe/pipe"
)

const (
	csvHeading = "DATE,AP1,AP2,AP3,AP4,AP5,AP6,AP7,AP8,F10.7_OBS,F10.7_ADJ,F10.7_DATA_TYPE,F10.7_OBS_CENTER81\n"
	asCSV      = csvHeading + `2030-01-01,0,2,3,4,5,6,7,9,100,1,OBS,140
2030-01-02,12,15,18,22,27,236,300,400,110,1,INT,142
2030-01-03,5,5,5,5,5,5,5,5,120,1,PRD,144
2030-02-02,,,,,,,,,150,1,PRM,174
`
	asText = `DATATYPE CssiSpaceWeather
# yy mm dd, and more
BEGIN OBSERVED
2030 01 01 2678  1  0  3  7 10 13 17 20 23  93   0   2   3   4   5   6   7   9   5 0.1 0  50  96.7 0 135.0 130.0 100.0 140.0 135.0
2030 01 02 2678  2 27 30 33 37 40 83 87 90 427  12  15  18  22  27 236 300 400 129 2.0 9  55 106.4 4 137.0 130.0 110.0 142.0 135.0
END OBSERVED

NUM_DAILY_PREDICTED_POINTS 1
BEGIN DAILY_PREDICTED
2030 01 03 2678  3 13 13 13 13 13 13 13 13 104   5   5   5   5   5   5   5   5   5 0.2 1  60 116.0   139.0 130.0 120.0 144.0 135.0
END DAILY_PREDICTED
BEGIN MONTHLY_PREDICTED
2030 02 02 2679  6                                                                        90 145.0   169.0 130.0 150.0 174.0 135.0
END MONTHLY_PREDICTED
`
)

func parsed(t *testing.T, text string) *Table {
	t.Helper()
	table, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func instant(t *testing.T, text string) pipe.Time {
	t.Helper()
	at, err := pipe.ISO.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestEveryFormGivesTheSameTable(t *testing.T) {
	want, lines := parsed(t, asCSV), strings.SplitAfter(asCSV, "\n")
	older := csvHeading + lines[1] + "2030-01-02,9,9,9,9,9,9,9,9,90,1,PRD,90\n2030-01-03,9,9,9,9,9,9,9,9,90,1,PRD,90\n"
	for name, text := range map[string]string{
		"text":           asText,
		"CRLF":           strings.ReplaceAll(asText, "\n", "\r\n"),
		"spaces":         strings.NewReplacer(",", " , ", "\n", "\r\n \r\n").Replace(strings.ToLower(asCSV)),
		"shuffled":       lines[0] + lines[4] + lines[2] + lines[1] + lines[3] + lines[1],
		"newer appended": older + asCSV,
	} {
		if got := parsed(t, text); !bytes.Equal(got.records, want.records) || got.observed != 2 {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestIndicesWithinAndBeyondATable(t *testing.T) {
	table := parsed(t, asCSV)
	for _, c := range []struct {
		at         string
		flux, mean float64
		activity
	}{
		{"2030-01-01T12:00:00Z", 100, 140, activity{5, (14 + 3*typicalAp) / 8.0, 0}},
		{"2030-01-02T00:00:00Z", 105, 141, activity{12, 6, 0}},
		{"2030-01-02T23:59:59Z", 115, 143, activity{400, 128.75, 0}},
		{"2030-01-03T12:00:00Z", 120, 144, activity{5, 120.125, 0.5}},
		{"2030-01-18T12:00:00Z", 135, 159, activity{typicalAp, typicalAp, 15.5}},
		{"2032-01-03T12:00:00Z", 141.76, 141.76, activity{typicalAp, typicalAp, 730.5}},
		{"2029-12-27T12:00:00Z", 125.16, 139.88, activity{typicalAp, typicalAp, 4.5}},
		{"1900-01-01T00:00:00Z", typicalFlux, typicalFlux, activity{typicalAp, typicalAp, 47482}},
	} {
		at := instant(t, c.at)
		flux, mean := table.Flux(at)
		got := table.Weather(at)
		if activityOf(got) != c.activity || math.Hypot(flux-c.flux, mean-c.mean) > 0.01 || got.Flux != (flux+mean)/2 {
			t.Errorf("%s: got %g, %g and %+v", c.at, flux, mean, got)
		}
	}
}

type activity struct{ ap, recentAp, daysAhead float64 }

func activityOf(w Weather) activity { return activity{w.Ap, w.RecentAp, w.DaysAhead} }

func TestAnOlderTableGivesOnlyTheDaysBefore(t *testing.T) {
	table := parsed(t, strings.ReplaceAll(asCSV, "2030", "2004")).After(Embedded())
	for at, want := range map[string]activity{
		"2003-10-29T07:00:00Z": {400, 73.625, 0},
		"2004-01-02T00:00:00Z": {12, 6, 0},
		"2004-01-13T00:00:00Z": {typicalAp, typicalAp, 10},
	} {
		if got := activityOf(table.Weather(instant(t, at))); got != want {
			t.Errorf("%s: got %+v", at, got)
		}
	}
}

func TestAFlareIsNotTheDaysFlux(t *testing.T) {
	// The readings from 6 to 8 March 2011 were 142.5, 938.6 and 166.7.
	if flux, _ := Embedded().Flux(instant(t, "2011-03-07T12:00:00Z")); math.Abs(flux-154.6) > 0.01 {
		t.Errorf("got %g", flux)
	}
}

func TestTheBuiltInTableIsCelesTraks(t *testing.T) {
	text, err := os.ReadFile("../../../../../shared/data/earth/SW-All.csv")
	if err != nil {
		t.Skip("CelesTrak's file is absent")
	}
	const settled = 25000 * recordBytes // later days are revised
	if !bytes.Equal(parsed(t, string(text)).records[:settled], Embedded().records[:settled]) {
		t.Error("they differ")
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "no observed day",
		"station,latitude\nA,1\n":           "line 1: expected CelesTrak's",
		strings.ReplaceAll(asCSV, ",", ";"): "CSV with commas",
		strings.Replace(asCSV, "2030-01-02", "02/01/2030", 1): "line 3: expected a date",
		strings.Replace(asCSV, ",400,", ",401,", 1):           "line 3: ap must be",
		strings.Replace(asCSV, ",110,", ",,", 1):              "line 3: F10.7 must be",
		strings.Replace(asCSV, "INT", "FIT", 1):               "line 3: F10.7_DATA_TYPE",
		asCSV[:len(asCSV)-8]:                                  "line 5: the line has 12 cells",
		strings.Replace(asText, " 135.0\n", "\n", 1):          "line 4: a day of space weather has 33 numbers, not 32",
		strings.Split(asText, "END")[0]:                       "cut short",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(asCSV, int64(1893456000e9))
	f.Add(asText, int64(0))
	f.Fuzz(func(t *testing.T, text string, at int64) {
		table, err := Parse(text)
		if err != nil {
			return
		}
		flux, mean := table.Flux(pipe.Time(at / 2))
		if w := table.Weather(pipe.Time(at / 2)); math.IsNaN(flux) || !(mean > 49 && w.Ap <= 400 && w.DaysAhead >= 0) {
			t.Errorf("got %g, %g and %+v", flux, mean, w)
		}
	})
}
