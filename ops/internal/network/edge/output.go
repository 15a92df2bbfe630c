package edge

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Output writes items as CSV, to a target or to a chain of orbpipe's commands.
type Output struct {
	Fields []string
	// Changes is the clock of op_time, if items may be retracted.
	Changes pipe.Clock
	// Clock is that of the time marks for a command.
	Clock   pipe.Clock
	Command []string
	// The results of a command go to one of these, or to neither.
	Target  *Target
	Results *Port

	stage  *Stage
	to     destination
	buffer []byte
	row    int // where the row being written starts
	err    error
}

// destination takes whole rows, the header first.
type destination interface {
	write(rows []byte) error
	// close gives the failure that it is given, or else its own.
	close(failure error) error
}

func (o *Output) begin() {
	names := o.Fields
	if o.Changes != pipe.NoClock {
		names = append(slices.Clone(names), "op", "op_time")
	}
	for i, name := range names {
		if i == 0 && o.Command != nil { // which tells orbpipe to take names and cells just as they are
			o.buffer = append(appendQuoted(o.buffer, []byte(name)), ',')
		} else {
			o.Text([]byte(name))
		}
	}
	o.endRow(len(names))
}

// Number writes a cell.
func (o *Output) Number(n expr.Number) { o.buffer = append(n.Append(o.buffer), ',') }

// Time writes a cell.
func (o *Output) Time(t pipe.Time) { o.buffer = append(pipe.ISO.Append(o.buffer, t), ',') }

// Text writes a cell, in quotes if a reader would otherwise split it, trim it or take it for a mark.
func (o *Output) Text(text []byte) {
	alone := len(o.Fields) == 1 && o.Changes == pipe.NoClock
	if len(text) > 0 && (bytes.ContainsAny(text, If(alone, ",\"\n\r\t;|", ",\"\n\r\t")) || text[0] == '#' || text[0] == ' ' || text[len(text)-1] == ' ') {
		o.buffer = append(appendQuoted(o.buffer, text), ',')
	} else {
		o.buffer = append(append(o.buffer, text...), ',')
	}
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

// End ends an item, which a negative sign withdraws.
func (o *Output) End(sign int) {
	if o.Changes != pipe.NoClock {
		o.buffer = append(o.Changes.Append(append(o.buffer, If(sign < 0, "-,", "+,")...), o.stage.Now), ',')
	}
	const full = 32 << 10
	if o.endRow(len(o.Fields)); len(o.buffer) >= full {
		o.flush()
	}
}

func (o *Output) endRow(cells int) {
	if len(o.buffer)-o.row == cells { // readers skip rows that look empty
		o.buffer = slices.Insert(o.buffer, o.row, '"', '"')
	}
	o.buffer[len(o.buffer)-1], o.row = '\n', len(o.buffer)
}

func (o *Output) mark(t pipe.Time) {
	if o.Command != nil && o.Clock != pipe.NoClock && o.stage.opened {
		o.buffer = append(o.Clock.Append(append(o.buffer, "#time "...), t), '\n')
		o.row = len(o.buffer)
	}
}

func (o *Output) flush() {
	if len(o.buffer) > 0 && o.err == nil {
		o.err = o.to.write(o.buffer)
	}
	o.buffer, o.row = o.buffer[:0], 0
}

func (o *Output) close(failure error) error {
	if failure != nil && o.Command != nil {
		reason, _, _ := strings.Cut(failure.Error(), "\n")
		o.buffer = append(o.buffer, "#failed "+reason+"\n"...)
	}
	if stream, ok := o.to.(*stream); failure == nil || !ok || stream.begun {
		o.flush()
	}
	return o.to.close(cmp.Or(failure, o.err))
}
