package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"
)

// approach is a row of screen, in the plane of its encounter.
type approach struct {
	pair       [2]string
	time       time.Time
	x, y       float64 // the miss in km, level and upward
	xx, xy, yy float64 // both objects' covariances together
}

// inPlane puts a row on axes of its own, since the plane turns with the orbits between a predicted and a true time.
func inPlane(t *testing.T, cell func(column string) string) approach {
	number := func(column string) float64 {
		value, _ := strconv.ParseFloat(cell(column), 64) // the truth has no covariance
		return value
	}
	vector := func(prefix string) r3.Vec {
		return r3.Vec{X: number(prefix + "x"), Y: number(prefix + "y"), Z: number(prefix + "z")}
	}
	covariance := r3.NewMat(nil)
	for i, a := range "xyz" {
		for j, b := range "xyz" {
			column := fmt.Sprintf("cov_%c_%c", max(a, b), min(a, b))
			covariance.Set(i, j, number(column)+number("other_"+column))
		}
	}
	when, err := time.Parse(time.RFC3339, cell("time"))
	if err != nil {
		t.Fatal(err)
	}
	miss, normal := r3.Sub(vector("other_"), vector("")), r3.Unit(r3.Sub(vector("other_v"), vector("v")))
	level := r3.Unit(r3.Cross(normal, vector("")))
	up := r3.Cross(level, normal)
	return approach{
		pair: [2]string{cell("object_id"), cell("other_id")}, time: when, x: r3.Dot(level, miss), y: r3.Dot(up, miss),
		xx: r3.Dot(level, covariance.MulVec(level)), xy: r3.Dot(level, covariance.MulVec(up)),
		yy: r3.Dot(up, covariance.MulVec(up)),
	}
}

// chiSquare is that of the true miss under the predicted covariance. It is infinite if the approach never happened.
func (a approach) chiSquare(truth []approach) float64 {
	for _, b := range truth {
		if a.pair == b.pair && a.time.Sub(b.time).Abs() < 5*time.Minute {
			x, y := b.x-a.x, b.y-a.y
			return (a.yy*x*x - 2*a.xy*x*y + a.xx*y*y) / (a.xx*a.yy - a.xy*a.xy)
		}
	}
	return math.Inf(1)
}

func approachesOf(t *testing.T, folder, line string) (all []approach) {
	text, err := runShell(t, folder, "{ "+line+"; } 2> log || { cat log; false; }")
	if err != nil {
		t.Fatal(err, text)
	}
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		all = append(all, inPlane(t, func(column string) string { return row[slices.Index(rows[0], column)] }))
	}
	return all
}

// Two radars watch a shell for three days, od fits it, and screen predicts two more. The fit's atmosphere is always
// NRLMSISE-00. OBJECTS sets their number.
func TestTrueMissesLieWithinPredictedCovariances(t *testing.T) {
	const (
		radars = "testdata/examples/two-arrays.csv"
		forces = " --gravity 4 --bodies none " // for speed
		screen = "orbpipe screen --from 2023-02-13 --for 2d" + forces
	)
	for _, atmosphere := range []string{"harris-priester", "nrlmsise-00"} {
		t.Run(atmosphere, func(t *testing.T) {
			t.Parallel()
			folder, air := workspace(t), "--atmosphere "+atmosphere
			truth := approachesOf(t, folder, "orbpipe population --epoch 2023-02-10 --min-altitude 550 --max-altitude 650 "+
				"--min-size 0.5 --count "+cmp.Or(os.Getenv("OBJECTS"), "20")+" > truth.csv && "+
				screen+air+" --within 250 truth.csv")
			predicted := approachesOf(t, folder, "orbpipe simulate --from 2023-02-10 --for 3d --object-ids truth.csv "+
				"--sensors "+radars+forces+air+" then od --stations "+radars+forces+" | "+screen+"--within 150")
			var squares []float64
			for _, a := range predicted {
				squares = append(squares, a.chiSquare(truth))
			}
			slices.Sort(squares)
			within := func(share float64) float64 {
				count, _ := slices.BinarySearch(squares, -2*math.Log(1-share))
				return 100 * float64(count) / float64(len(squares))
			}
			t.Logf("of %d, %.1f%% lie within the 50%% ellipse, %.1f%% within the 95%% and %.1f%% within the 99%%",
				len(squares), within(0.5), within(0.95), within(0.99))
			// The last fails covariances that are some four times too wide.
			if len(squares) < 50 || within(0.95) < 85 || within(0.05) > 50 {
				t.Errorf("the chi-squares are %.2f", squares)
			}
		})
	}
}
