package relational

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

type statefulOperator interface {
	pipe.Operator
	pipe.Stateful
}

// specimen is a new operator, with the schemas of its inputs.
type specimen struct {
	statefulOperator
	inputs []pipe.Schema
}

func specimens(t testing.TB) []specimen {
	stream := pipe.NewSchema("ts", "k", "v")
	relation, other := stream, pipe.NewSchema("i", "j", "w")
	relation.Relation, other.Relation, other.Clock = true, true, pipe.Seconds
	keys, err := expr.ParseList("k")
	items, itemsErr := expr.ParseItems("count(*) as a, count(distinct v) as b, sum(v) as c, stddev(v) as d, " +
		"circular_mean(v) as e, max(v) as f, last(v) as g, median(v) as h")
	conditions, conditionErr := expr.ParseList("k = j, v >= w, v, sum(v)")
	if err = errors.Join(err, itemsErr, conditionErr); err != nil {
		t.Fatal(err)
	}
	condition, order := conditions[0], []expr.Order{{Value: conditions[2], Descending: true}}
	calls := []Analytic{
		{Call: &expr.Node{Op: expr.Call, Text: "lag", Args: conditions[2:3]}, Name: "a"},
		{Call: conditions[3], Frame: Frame{Start: -1}, Name: "b"},
	}
	table, otherTable := pipe.NewSchema("n", "k", "v"), pipe.NewSchema("i", "j", "w")
	of := func(operator statefulOperator, inputs ...pipe.Schema) specimen {
		if limited, ok := operator.(interface{ Limit(*Budget) }); ok {
			limited.Limit(&Budget{Bytes: 1 << 30})
		}
		return specimen{operator, inputs}
	}
	return []specimen{
		of(new(OrderCheck), stream),
		of(&Window{Range: 5 * time.Second, Slide: 4 * time.Second}, stream),
		of(&Window{Rows: 5, RowSlide: 4}, pipe.NewSchema("n", "k", "v")),
		of(&Window{Rows: 2, Partition: keys}, stream),
		of(&Aggregate{Keys: keys, Items: items}, stream),
		of(&Aggregate{Keys: keys, Items: items}, relation),
		of(&Join{Condition: condition}, relation, other),
		of(&Join{Kind: Full, Condition: condition}, relation, other),
		of(&Join{Kind: Mark, In: true, Condition: condition, Column: "m"}, relation, other),
		of(&Join{Kind: Left, Condition: condition}, table, otherTable),
		of(&AsOf{Equal: condition, Nearest: conditions[1], Outer: true}, relation, other),
		of(&Top{Order: order, Offset: 1, Count: 3}, relation),
		of(&Head{Count: 3}, stream),
		of(&Over{Partition: keys, Order: order, Calls: calls}, relation),
		of(&Trailing{Partition: keys, Calls: calls[:1]}, stream),
		of(&Bag{Rule: Distinct}, stream),
		of(&Bag{Rule: Except}, relation, relation),
		of(new(Delta), relation),
		of(new(Final), relation),
		of(RstreamEvery(time.Second), relation),
	}
}

// rows is a source of the same few tuples each time. In a relation, the last withdraws one out of turn.
type rows struct {
	schema pipe.Schema
	from   int
}

func (rows) Traits() pipe.Traits { return pipe.Traits{} }

func (r rows) Run(_ context.Context, feed *pipe.Feed) error {
	batch := feed.Batch()
	for i := range 11 {
		n, retract := i, i == 10 && r.schema.Relation
		if retract {
			n = 3
		}
		batch.AppendLine(fmt.Appendf(nil, "%d,%d,%d.1", n, n%3, n%4))
		at := pipe.Time(r.from+i) * pipe.Time(time.Second)
		batch.EndRow(pipe.Stamp{Time: at, Retract: retract, Place: pipe.Place{File: "f", Line: i + 1}})
	}
	return errors.Join(feed.Open(r.schema, pipe.Place{}), feed.Send(batch))
}

// unfinished shows the runner only Push of an open operator, which so stays in the middle of an instant.
type unfinished struct{ pipe.Operator }

func (unfinished) Open([]pipe.Schema) ([]pipe.Schema, error) { return nil, nil }

func (s specimen) open(t testing.TB) specimen {
	if _, err := s.Open(s.inputs); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s specimen) feed(from int) error {
	var graph pipe.Graph
	var streams []pipe.Stream
	for _, schema := range s.inputs {
		streams = append(streams, graph.Source("", rows{schema, from}))
	}
	graph.Operator("", unfinished{s}, streams...)
	_, err := graph.Run(context.Background(), pipe.Options{})
	return err
}

// notState names the fields that a restored operator need not have alike: scratch space, caches and layout.
var notState = []string{
	"key", "tuple", "pair", "slotted", "slots", "result", "scratch", "operand", "latest", "spare",
	"buckets", "seed", "hash", "chain", "index", "nextEqual", "chunks", "head", "left", "candidates", "root",
	"queue.first", "queue.last", "Batch.width", "sortKey", "standings.changed", "AsOf.changed", "visible", "analytics",
}

// differences lists the fields in which two values differ, following pointers.
func differences(a, b reflect.Value, path string, seen map[[2]any]bool) (found []string) {
	switch kind := a.Kind(); {
	case kind == reflect.Func, a.Type() == reflect.TypeFor[pipe.Row]():
	case kind == reflect.Struct:
		for field, value := range a.Fields() {
			table := field.Name == "buckets" && field.Type.Kind() == reflect.Struct // a join's own table
			if table || !slices.Contains(notState, field.Name) && !slices.Contains(notState, a.Type().Name()+"."+field.Name) {
				found = append(found, differences(value, b.FieldByIndex(field.Index), path+"."+field.Name, seen)...)
			}
		}
	case kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		if a.Len() != b.Len() {
			return []string{path}
		}
		for i := 0; i < a.Len() && kind != reflect.Map; i++ {
			found = append(found, differences(a.Index(i), b.Index(i), path, seen)...)
		}
	case kind == reflect.Pointer || kind == reflect.Interface:
		if a.IsNil() != b.IsNil() {
			return []string{path}
		} else if a.IsNil() {
			return nil
		}
		if kind == reflect.Pointer {
			visit := [2]any{a.Type(), a.Pointer()}
			if seen[visit] {
				return nil
			}
			seen[visit] = true
		}
		return differences(a.Elem(), b.Elem(), path, seen)
	case !a.Equal(b):
		return []string{path}
	}
	return found
}

// A field that is added to an operator, and left out of its Checkpoint, fails this test.
func TestDecodingReplacesEveryField(t *testing.T) {
	used := specimens(t)
	for i, original := range specimens(t) {
		restored := used[i].open(t)
		err := errors.Join(original.open(t).feed(0), restored.feed(100), restored.feed(200),
			pipe.Decode(pipe.Encode(nil, original.Checkpoint), restored.Checkpoint))
		fields := differences(reflect.ValueOf(original.statefulOperator), reflect.ValueOf(restored.statefulOperator),
			fmt.Sprintf("%T", original.statefulOperator), map[[2]any]bool{})
		if err != nil || len(fields) > 0 {
			t.Errorf("specimen %d: error %v, and these differ: %v", i, err, fields)
		}
	}
}

// FuzzCheckpoint holds that damaged bytes cause no panic, when they are decoded or when more tuples follow.
func FuzzCheckpoint(f *testing.F) {
	for i, s := range specimens(f) {
		if err := s.open(f).feed(0); err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(i), pipe.Encode(nil, s.Checkpoint))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		all := specimens(t)
		s := all[int(which)%len(all)].open(t)
		if pipe.Decode(data, s.Checkpoint) != nil {
			return
		}
		first := pipe.Encode(nil, s.Checkpoint)
		if err := pipe.Decode(first, s.Checkpoint); err != nil || !slices.Equal(pipe.Encode(nil, s.Checkpoint), first) {
			t.Errorf("a round trip changes it: %v", err)
		}
		switch s.statefulOperator.(type) {
		case *Bag, *Rstream: // a sound state can have them emit for very long
			return
		}
		if err := s.feed(11); err != nil && !errors.As(err, new(*pipe.DataError)) {
			t.Error(err)
		}
	})
}
