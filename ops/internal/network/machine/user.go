package machine

import (
	"reflect"
	"slices"

	"orbpipe/ops/internal/network/container"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Functions holds the operations that the user has written in Go, by their names in the XML.
type Functions map[string]Function

// Function builds the flow of a step that calls one of the user's functions.
type Function func(s *step, passed, failed flow) flow

// User adapts a user's function. In and Out are generated structs, with a field for each of the item's.
func User[In, Out any](f func(in *In, out *Out) bool) Function {
	return UserWithContainer(func(in *In, _ *container.Container[struct{}], out *Out) bool { return f(in, out) })
}

// UserWithContainer is User for an operation that has a GET.
func UserWithContainer[In, Held, Out any](f func(in *In, held *container.Container[Held], out *Out) bool) Function {
	return func(s *step, passed, failed flow) flow {
		var held *container.Container[Held]
		if s.held != nil {
			held = container.Mirror(s.held, func(to *Held, from *pipe.Row) { decode(to, from.Cell) })
		}
		in, out := new(In), new(Out)
		var shared []int // for each field of out, the position of the one in in with the same name and kind, or −1
		for _, field := range s.Out.Fields {
			shared = append(shared, slices.Index(s.In.Fields, field))
		}
		return func(item pipe.Row, sign int) {
			decode(in, item.Cell)
			decode(out, func(i int) []byte {
				if shared[i] < 0 {
					return nil
				}
				return item.Cell(shared[i])
			})
			passes := f(in, held, out)
			if passes {
				passed(encode(&s.results, out), sign)
			} else {
				failed(encode(&s.results, in), sign)
			}
		}
	}
}

// decode sets the fields of a generated struct from cells, which a port has checked. Text is not copied.
func decode[T any](item *T, cell func(i int) []byte) {
	fields := reflect.ValueOf(item).Elem()
	for i := range fields.NumField() {
		text := cell(i)
		switch field := fields.Field(i).Addr().Interface().(type) {
		case *[]byte:
			*field = slices.Clip(text) // so that appending to it cannot overwrite the next cell
		case *pipe.Time:
			*field, _ = pipe.ISO.Parse(text) // NoTime for an empty cell
		case *expr.Number:
			*field = expr.NullNumber()
			if number, ok := expr.ParseNumber(text); ok {
				*field = number
			}
		}
	}
}

// encode gives a generated struct as a row, in the memory of scratch.
func encode[T any](scratch *pipe.Batch, item *T) pipe.Row {
	scratch.Reset()
	fields := reflect.ValueOf(item).Elem()
	for i := range fields.NumField() {
		switch field := fields.Field(i).Addr().Interface().(type) {
		case *[]byte:
			scratch.Append(*field)
		case *pipe.Time:
			scratch.AppendTime(pipe.ISO, *field)
		case *expr.Number:
			scratch.EndCell(field.Append(scratch.BeginCell()))
		}
	}
	return scratch.Pending()
}
