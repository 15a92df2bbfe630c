package sgp4

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"orbpipe/pipe"
)

func sharedText(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../../../../shared/data/elements/" + name)
	if err != nil {
		t.Skipf("the reference data are not beside the checkout: %v", err)
	}
	return string(text)
}

func number(t *testing.T, text string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// verificationSets cuts the few fields that the theory needs out of SGP4-VER.TLE.
func verificationSets(t *testing.T) (ids []string, sets []Elements) {
	var first string
	for line := range strings.Lines(sharedText(t, "SGP4-VER.TLE")) {
		if line[0] != '2' {
			first = line
			continue
		}
		year := 1957 + (int(number(t, first[18:20]))+43)%100
		epoch := time.Date(year, 1, int(number(t, first[20:23])), 0, 0, 0, 0, time.UTC)
		epoch = epoch.Add(time.Duration(number(t, first[24:32])) * 864 * time.Microsecond)
		ids = append(ids, line[2:7])
		sets = append(sets, Elements{
			pipe.FromUTC(epoch), number(t, line[52:63]), number(t, "."+line[26:33]), number(t, line[8:16]),
			number(t, line[17:25]), number(t, line[34:42]), number(t, line[43:51]),
			number(t, first[53:54]+"."+first[54:59]+"e"+first[59:61]),
		})
	}
	return ids, sets
}

// The states are those of Vallado et al. (2006).
func TestVerificationStates(t *testing.T) {
	ids, sets := verificationSets(t)
	worst, count := 0.0, 0
	for i, block := range strings.Split(sharedText(t, "tcppver.out"), "xx")[1:] {
		if ids[i] == "33334" {
			continue // its one row is left over from the set before it
		}
		t.Run(ids[i], func(t *testing.T) {
			p := mustNew(t, sets[i])
			for line := range strings.Lines(block) {
				if cells := strings.Fields(line); len(cells) >= 7 {
					var want [6]float64
					for k := range want {
						want[k] = number(t, cells[k+1])
					}
					worst, count = max(worst, expectState(t, p, number(t, cells[0]), want)), count+1
				}
			}
		})
	}
	if count != 666 {
		t.Errorf("compared %d states, not all 666", count)
	}
	t.Logf("%d states, the worst off by %.3f mm", count, worst*1e6)
}

func TestVerificationErrors(t *testing.T) {
	ids, sets := verificationSets(t)
	byID := map[string]Elements{}
	for i, id := range ids {
		byID[id] = sets[i]
	}
	for _, c := range []struct {
		id      string
		minutes float64
		want    error
	}{
		{"22312", 494.2028672, ErrEccentricity},
		{"28350", 1560, ErrEccentricity},
		{"28872", 55, ErrDecayed},
		{"28872", 100, ErrDecayed}, // the bare equations have it flying again
		{"29141", 440, ErrDecayed},
		{"29141", 5000, ErrDecayed}, // likewise
		{"33333", 25, ErrSemiLatusRectum},
		{"33334", 0, ErrPerturbedEccentricity},
		{"20413", 1844345, ErrDecayed},
	} {
		p := mustNew(t, byID[c.id])
		if _, err := p.At(after(p, c.minutes)); !errors.Is(err, c.want) {
			t.Errorf("%s at %g min: got %v, want %v", c.id, c.minutes, err, c.want)
		}
	}
}
