package relational

import (
	"strings"

	"orbpipe/ops/internal/query/expr"
)

// newStatistic starts a function of numbers. Fraction is that of an order statistic.
func newStatistic(name string, fraction float64, held *state) accumulator {
	switch name {
	case "sum", "avg":
		return &total{mean: name == "avg"}
	case "circular_mean":
		return new(circularMean)
	case "median", "percentile", "quantile":
		return &quantile{fraction, ranking{state: held}}
	default:
		return &spread{root: strings.HasPrefix(name, "stddev"), sample: !strings.HasSuffix(name, "_pop")}
	}
}

// Statistic is Running for a caller that has numbers, and no tuples.
type Statistic struct {
	accumulator accumulator
	spelled     bool // the accumulator keeps values as text
	operand     operand
	buffer      []byte
}

// NewStatistic starts any aggregate function but first and last.
func NewStatistic(name string, fraction float64) *Statistic {
	switch name {
	case "count":
		return &Statistic{accumulator: new(tally)}
	case "min":
		return &Statistic{accumulator: &extreme{sign: -1, ranking: ranking{state: new(state)}}, spelled: true}
	case "max":
		return &Statistic{accumulator: &extreme{sign: 1, ranking: ranking{state: new(state)}}, spelled: true}
	default:
		return &Statistic{accumulator: newStatistic(name, fraction, new(state))}
	}
}

// Change takes a number that enters (+1), or one that has entered and now leaves (−1).
func (s *Statistic) Change(sign int, n expr.Number) {
	if n.IsNull() {
		return
	}
	if s.operand.Number = n; s.spelled {
		s.operand.Text = n.Append(s.operand.Text[:0])
	}
	s.accumulator.change(sign, &s.operand)
}

// Result gives the function's value.
func (s *Statistic) Result() expr.Number {
	if s.buffer = s.accumulator.append(s.buffer[:0]); len(s.buffer) == 0 {
		return expr.NullNumber()
	}
	n, _ := expr.ParseNumber(s.buffer) // it was written as one
	return n
}
