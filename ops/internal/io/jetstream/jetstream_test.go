package jetstream

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]string{
		"nats://a:1/S":                         "nats://a:1/S ",
		"nats://a:1,[::1]:2/S/":                "nats://a:1,nats://[::1]:2/S ",
		"nats://u:p@a:1,tls://u:p@b:2/S/17":    "tls://a:1,tls://b:2/S u:p",
		"tls://to%2Fken@a:1,b:2/my-s_1/failed": "tls://a:1,tls://b:2/my-s_1 to%2Fken",
	} {
		if a, err := ParseAddress(text); err != nil || fmt.Sprint(a, " ", a.user) != want {
			t.Errorf("%s gives %v %v, %v", text, a, a.user, err)
		}
	}
	for _, text := range []string{
		"nats://", "nats:///S", "nats://:1/S", "nats://a:1", "nats://a:1/a.b", "nats://a:1,/S", "nats://u:secret/S",
		"nats://a:1/S/0", "nats://a:1/S?x=secret",
	} {
		if _, err := ParseAddress(text); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestSharesAreEvenAndStable(t *testing.T) {
	const partitions = 60
	var workers, before []string
	for n := 1; n <= 70; n++ {
		workers = append(workers, strconv.Itoa(n))
		owners, loads, moved := assignPartitions(partitions, workers), map[string]int{}, 0
		for i, owner := range owners {
			if loads[owner]++; before != nil && before[i] != owner {
				moved++
			}
		}
		counts := slices.Collect(maps.Values(loads))
		if loads[""] > 0 || len(loads) != min(n, partitions) || slices.Max(counts)-slices.Min(counts) > 1 ||
			moved > partitions/n+partitions/4 {
			t.Errorf("%d workers get %v, and %d partitions move", n, loads, moved)
		}
		before = owners
	}
}

type detection struct{ serial, second, id int }

// tracklets states the rules of docs/iod.md in the plainest way, and gives each tracklet as its rows' numbers.
func tracklets(rows []detection, gap int, onChange bool) (all []string) {
	open := map[int][]detection{}
	complete := func(due func(id, first, last int) bool) {
		for id, held := range open {
			bySecond := func(a, b detection) int { return cmp.Compare(a.second, b.second) }
			if due(id, slices.MinFunc(held, bySecond).second, slices.MaxFunc(held, bySecond).second) {
				all = append(all, fmt.Sprint(held))
				delete(open, id)
			}
		}
	}
	for _, d := range rows {
		complete(func(id, first, last int) bool {
			return d.second-last > gap || first-d.second > gap || onChange && id != d.id
		})
		open[d.id] = append(open[d.id], d)
	}
	complete(func(int, int, int) bool { return true })
	return all
}

// Wherever the cuts fall, workers that take each message alone find the tracklets that one run would.
func TestMessagesHoldWholeTracklets(t *testing.T) {
	const gap = 5
	found, err := findColumns(pipe.NewSchema("ts", "tracklet_id", "range"), []string{"tracklet_id"}, false)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		until := rapid.SampledFrom([]string{"gap", "id-change"}).Draw(t, "until")
		overtakes := rapid.Bool().Draw(t, "overtakes")
		g := gatherer{columns: found, partitions: rapid.IntRange(1, 3).Draw(t, "partitions")}
		g.Rules = tracklet.Flags{Gap: stage.Duration{Duration: gap * time.Second}, Until: until}
		var rows []detection
		var got []string
		latest := slices.Repeat([]int{-1}, g.partitions)
		send := func(partition int, batch *pipe.Batch) error {
			var message []detection
			for i := range batch.Len() {
				d := rows[batch.Stamp(i).Place.Line]
				if !overtakes && d.serial < latest[partition] {
					t.Fatalf("%v is out of order", d)
				}
				message, latest[partition] = append(message, d), d.serial
			}
			got = append(got, tracklets(message, gap, until == "id-change")...)
			return nil
		}
		second := 0
		for serial, step := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 0, 1, 1, 2, 4, 7}), 20, 200).Draw(t, "steps") {
			second += step
			rows = append(rows, detection{serial, second, rapid.IntRange(1, 5).Draw(t, "id")})
			var row pipe.Batch
			row.AppendLine(fmt.Appendf(nil, "%d,%d,1", second, rows[serial].id))
			at := pipe.Time(0).Add(time.Duration(second) * time.Second)
			row.EndRow(pipe.Stamp{Time: at, Place: pipe.Place{Line: serial}})
			if err := g.add(row.Row(0), row.Stamp(0)); err != nil {
				t.Fatal(err)
			}
			if rapid.IntRange(0, 9).Draw(t, "cut") == 9 {
				more, overtake := rapid.Bool().Draw(t, "more"), overtakes && rapid.Bool().Draw(t, "overtake")
				_, _ = g.cut(cutOptions{more: more, overtake: overtake}, send)
			}
		}
		g.CompleteAll()
		_, _ = g.cut(cutOptions{}, send)
		want := tracklets(rows, gap, until == "id-change")
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("got %v\nwant %v", got, want)
		}
	})
}
