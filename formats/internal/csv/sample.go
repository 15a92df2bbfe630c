package csv

import (
	"bytes"

	"orbpipe/formats/internal/normal"
	"orbpipe/pipe"
)

// lookAhead takes the row of units and the notes below the header, and a sample of the rows, which stay to be read.
func (r *reader) lookAhead(header *normal.Header) {
	named := len(header.Names)
	for named > 1 && header.Names[named-1] == "" && !r.verbatim {
		named--
	}
	r.width, header.Sample = len(header.Names), new(pipe.Batch)
	var rows pipe.Batch
	if r.sample(header, &rows, named); rows.Len() == 0 && r.hashes == numberedRows && r.hasHashRow() {
		r.hashes = allRows
		r.sample(header, &rows, named)
	}
	if rows.Len() > 0 && !r.heading.Valued {
		r.heading.Valued = hasValue(cellsOf(rows.Row(0)))
	}
	r.dropEmptyColumns(header, &rows, named)
}

// sample reads the first rows of a part. Named is the least number of cells in one.
func (r *reader) sample(header *normal.Header, rows *pipe.Batch, named int) {
	start := r.lines.Keep()
	notes := header.Notes.Clone()
	first := true // only that is waited for
	for rows.Len() < normal.SampleRows && r.lines.Kept(start) < mostBytesAhead && (first || !r.lines.WouldWait()) {
		next, err := r.readRecord(string(r.separator))
		if err != nil || isMark(next.text) || r.asHeader(next) != nil {
			break // a fault shows when the row is read
		}
		switch {
		case r.isBlank(next.text):
		case first && !r.verbatim && (isRule(next.text) || header.Units == nil && r.takeUnits(header, next.text)):
			start = r.lines.Keep()
		case !r.isComment(next.text):
			if first {
				header.Notes = notes
			}
			first = false
			r.appendSample(rows, next, named)
		case first:
			notes.Add(next.text, next.line)
		}
	}
	r.lines.Return(start)
}

func (r *reader) appendSample(rows *pipe.Batch, next record, named int) {
	var err error
	if !r.appendPlain(rows, next.text) {
		err = r.appendCells(rows, next.text)
	}
	if err != nil || rows.Pending().Len() < named || rows.Pending().Len() > r.width {
		rows.DropPending()
		return
	}
	for rows.Pending().Len() < r.width {
		rows.Append(nil)
	}
	rows.EndRow(pipe.Stamp{Place: r.in.Place(next.line)})
}

// takeUnits takes a row of units, which may be a comment.
func (r *reader) takeUnits(header *normal.Header, text []byte) bool {
	if !r.heading.Recognised {
		return false
	}
	cells := cellsOf(r.split(bytes.TrimPrefix(text, []byte("#"))))
	if text[0] == '#' && len(cells) != r.width || filled(cells[min(len(cells), r.width):]) > 0 ||
		!normal.IsUnitsRow(header.Names, cells) {
		return false
	}
	header.Units = cells
	return true
}

// dropEmptyColumns leaves out the last columns where they have neither a name nor a cell, as spreadsheets leave them.
func (r *reader) dropEmptyColumns(header *normal.Header, rows *pipe.Batch, named int) {
	for i := 0; i < rows.Len() && named < r.width; i++ {
		for column := named; column < r.width; column++ {
			if len(rows.Row(i).Cell(column)) > 0 {
				named = column + 1
			}
		}
	}
	if named == r.width {
		header.Sample = rows
		return
	}
	r.width, header.Names = named, header.Names[:named]
	for i := range rows.Len() {
		header.Sample.AppendCells(rows.Row(i), 0, named)
		header.Sample.EndRow(rows.Stamp(i))
	}
}
