package relational

import (
	"orbpipe/pipe"
)

// Overflow keeps batches outside memory.
type Overflow interface {
	// Add copies a batch to the end, and End gives the position there.
	Add(batch *pipe.Batch) error
	End() int64
	// Load appends to a batch the tuples of the one that was added between two positions.
	Load(batch *pipe.Batch, from, to int64) error
	Reset()
}

// pile is a list of tuples, of which only the last few need be in memory.
type pile struct {
	spilled [][2]int64 // positions in an Overflow
	tail    pipe.Batch
	count   int
}

// add appends a tuple. Unless the overflow is nil, the tail goes there once it has about so many bytes.
func (p *pile) add(row pipe.Row, stamp pipe.Stamp, overflow Overflow, most int) error {
	const perStamp = 48
	p.tail.AppendRow(row, stamp)
	p.count++
	if overflow == nil || p.tail.Size()+perStamp*p.tail.Len() < most {
		return nil
	}
	from := overflow.End()
	err := overflow.Add(&p.tail)
	p.spilled = append(p.spilled, [2]int64{from, overflow.End()})
	p.tail.Reset()
	return err
}

// each visits the batches in order.
func (p *pile) each(overflow Overflow, visit func(*pipe.Batch) error) error {
	if len(p.spilled) > 0 {
		var batch pipe.Batch
		for _, span := range p.spilled {
			batch.Reset()
			if err := overflow.Load(&batch, span[0], span[1]); err != nil {
				return err
			}
			if err := visit(&batch); err != nil {
				return err
			}
		}
	}
	return visit(&p.tail)
}

func (p *pile) reset() {
	p.spilled, p.count = nil, 0
	p.tail.Reset()
}
