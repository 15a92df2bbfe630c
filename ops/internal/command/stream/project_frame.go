package stream

import (
	"bytes"
	"fmt"

	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

// projectOperator is a projection that warns if it keeps states but drops their frame column, since later stages would
// then take them as GCRF.
type projectOperator struct {
	relational.Project
	lostFrame int // the position of the frame column that is dropped, or −1
}

func (o *projectOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	outputs, err := o.Project.Open(inputs)
	o.lostFrame = -1
	if err != nil || outputs[0].Index("frame") >= 0 {
		return outputs, err
	}
	for _, name := range [...]string{"x", "y", "z", "vx", "vy", "vz"} {
		if outputs[0].Index(name) < 0 {
			return outputs, nil
		}
	}
	o.lostFrame = inputs[0].Index("frame")
	return outputs, nil
}

func (o *projectOperator) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	for i := 0; o.lostFrame >= 0 && i < batch.Len(); i++ {
		if frame := batch.Row(i).Cell(o.lostFrame); len(frame) > 0 && !bytes.EqualFold(frame, []byte("GCRF")) {
			const warning = "project leaves out the column frame, so later stages will take states in %.20s as GCRF"
			out.Warn(fmt.Sprintf(warning, frame))
			o.lostFrame = -1
		}
	}
	return o.Project.Push(input, batch, out)
}
