// Package numeric holds the small numerical routines that several packages share.
package numeric

import (
	"slices"
	"strconv"
	"strings"
)

// Median gives the middle value, or the upper of the middle two. It sorts its argument, which must not be empty.
func Median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// Polynomial evaluates at x the polynomial with these coefficients, the constant first.
func Polynomial(x float64, coefficients ...float64) (sum float64) {
	for i := len(coefficients) - 1; i >= 0; i-- {
		sum = sum*x + coefficients[i]
	}
	return sum
}

// Table gives the numbers on each line of an embedded data file, leaving out the lines that start with #.
// It panics on a word that is no number, since only a mistake in the build can cause that.
func Table(text string) (rows [][]float64) {
	for line := range strings.Lines(text) {
		if line[0] == '#' {
			continue
		}
		words := strings.Fields(line)
		row := make([]float64, len(words))
		for i, word := range words {
			var err error
			if row[i], err = strconv.ParseFloat(word, 64); err != nil {
				panic(err)
			}
		}
		rows = append(rows, row)
	}
	return rows
}
