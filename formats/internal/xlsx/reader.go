// Package xlsx reads Excel workbooks. Each sheet is read as if it had been saved as CSV at full precision.
package xlsx

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/csv"
	"orbpipe/formats/internal/normal"
	"orbpipe/pipe"
)

// Format takes every zip archive, and refuses those that are not workbooks. It cannot be written.
var Format = codec.Format{Name: "xlsx", Extensions: []string{".xlsx"}, Magic: "PK\x03\x04", NewReader: newReader}

// reader gives the tables of several sheets one after another, with every column that any of them has.
type reader struct {
	schema pipe.Schema
	tables []table
	read   pipe.Batch
}

type table struct {
	codec.Reader
	sheet *sheet
	match *pipe.Match // nil where the table has the reader's schema
}

func newReader(in *codec.Input) (codec.Reader, error) {
	all, err := openSheets(in)
	if err != nil {
		return nil, in.Fault(0, err)
	}
	sheets, notes, err := choose(all, in)
	if err != nil {
		return nil, in.Fault(0, err)
	}
	r := new(reader)
	for _, s := range sheets {
		text := &codec.Input{Origin: in.Origin, Bytes: bufio.NewReader(s)}
		text.Live, text.EndsLines = false, false
		if len(all) > 1 {
			text.Name += "[" + s.name + "]"
		}
		rows, err := csv.NewReader(text, ',', notes.Clone())
		if err == nil {
			r.tables = append(r.tables, table{Reader: rows, sheet: s})
		} else if !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	if len(r.tables) == 0 {
		return nil, io.EOF
	}
	if err := r.unite(); err != nil {
		return nil, in.Fault(0, fmt.Errorf("%w; %s", err, sheetAdvice(sheets)))
	}
	return r, nil
}

// openSheets gives the sheet that --sheet names, or else all that are visible and not empty.
func openSheets(in *codec.Input) (sheets []*sheet, err error) {
	defer func() {
		if fault := recover(); fault != nil { // the library panics on some files
			err = fmt.Errorf("the workbook is damaged: %v", fault)
		}
	}()
	file, err := openFile(in)
	if err != nil {
		return nil, err
	}
	// This removes the temporary files at once, so that no kill can leave them. The open sheets can still be read.
	defer func() { err = errors.Join(err, file.Close()) }()
	properties, err := file.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	zero := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if properties.Date1904 != nil && *properties.Date1904 {
		zero = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	names, wanted := file.GetSheetList(), in.Options.Sheet
	switch {
	case len(names) > mostSheets:
		return nil, fmt.Errorf("the workbook has more than the limit of %d sheets", mostSheets)
	case wanted != "" && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) }):
		return nil, fmt.Errorf("--sheet: there is no sheet %q; nearest: %s",
			wanted, strings.Join(pipe.Nearest(wanted, names), ", "))
	}
	for _, name := range names {
		visible, _ := file.GetSheetVisible(name) // a bad name is reported below
		if wanted == "" && !visible || wanted != "" && !strings.EqualFold(name, wanted) {
			continue
		}
		s, err := openSheet(file, name, zero)
		if err != nil {
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		}
		if !s.isEmpty() {
			sheets = append(sheets, s)
		}
	}
	return sheets, nil
}

func openFile(in *codec.Input) (*excelize.File, error) {
	content, err := io.ReadAll(io.LimitReader(in.Bytes, mostPacked+1))
	if err != nil {
		return nil, err
	} else if len(content) > mostPacked {
		return nil, fmt.Errorf("the workbook is larger than the limit of %d MiB; save it as CSV", mostPacked>>20)
	}
	found, err := surveyArchive(content)
	if err != nil {
		return nil, err
	}
	if found.uncomputed > 0 {
		in.Warn(fmt.Sprintf("%s: formulas that were never computed are read as empty cells (%d in all); "+
			"save the workbook from a spreadsheet program", in.Name, found.uncomputed))
	}
	// Larger sheets go to temporary files. The shared texts must not, since those are opened too late.
	const heldSheetBytes = 1 << 20
	file, err := excelize.OpenReader(bytes.NewReader(content),
		excelize.Options{UnzipSizeLimit: mostUnpacked, UnzipXMLSizeLimit: max(heldSheetBytes, found.textBytes)})
	if err == nil {
		err = markDates(file)
	}
	if err != nil && file != nil {
		_ = file.Close() // the first error is the one to tell
	}
	if err != nil {
		return nil, errors.New("the workbook cannot be read: " + err.Error()) // it must not pass for io.EOF
	}
	return file, nil
}

// choose gives the sheets that hold the recognised table, or all if there is none. Stations count only where they are
// expected or alone. It also gives what the other sheets, such as a cover, say of times, frames and units.
func choose(all []*sheet, in *codec.Input) (chosen []*sheet, notes normal.Notes, err error) {
	byKind := map[string][]*sheet{}
	for _, s := range all {
		s.kind = s.findKind(in.Options)
		byKind[s.kind] = append(byKind[s.kind], s)
	}
	others, stations := byKind[""], byKind[normal.StationsKind]
	delete(byKind, "")
	delete(byKind, normal.StationsKind)
	switch {
	case stations != nil && (in.Options.Expect != 0 || len(byKind) == 0):
		chosen = stations
	case len(byKind) == 0:
		return all, notes, nil
	case len(byKind) > 1:
		return nil, notes, errors.New("the sheets hold different kinds of table; " + sheetAdvice(all))
	default:
		chosen = slices.DeleteFunc(slices.Clone(all), func(s *sheet) bool { return byKind[s.kind] == nil })
	}
	for _, s := range others {
		in.Warn(fmt.Sprintf("%s: the sheet %q is left out, as it does not hold %s", in.Name, s.name, chosen[0].kind))
		for _, row := range s.head {
			notes.AddAside(strings.Replace(strings.Join(row, "\t"), "\t", ": ", 1), "the sheet "+strconv.Quote(s.name))
		}
	}
	return chosen, notes, nil
}

func sheetAdvice(sheets []*sheet) string {
	names := make([]string, len(sheets))
	for i, s := range sheets {
		names[i] = strconv.Quote(s.name)
	}
	return "choose one of " + strings.Join(names, ", ") + " with --sheet"
}

// unite settles the columns. Tables that are not recognised must all have the same.
func (r *reader) unite() (err error) {
	r.schema = r.tables[0].Schema()
	r.schema.Columns = slices.Clone(r.schema.Columns)
	for _, t := range r.tables {
		own := t.Schema()
		for _, column := range own.Columns {
			if t.sheet.kind != "" && r.schema.Index(column.Name) < 0 && column.Name != own.Timestamp {
				r.schema.Columns = append(r.schema.Columns, column)
			}
		}
	}
	for i := range r.tables {
		t := &r.tables[i]
		if t.match, err = codec.MatchPart(t.Schema(), r.schema); err != nil {
			return fmt.Errorf("the sheet %q has another table: %w", t.sheet.name, err)
		}
	}
	return nil
}

func (r *reader) Schema() pipe.Schema { return r.schema }

func (r *reader) Read(batch *pipe.Batch) (mark pipe.Mark, err error) {
	if t := r.tables[0]; t.match == nil {
		mark, err = t.Read(batch)
	} else {
		r.read.Reset()
		mark, err = t.Read(&r.read)
		t.match.Append(batch, &r.read)
	}
	if errors.Is(err, io.EOF) && len(r.tables) > 1 {
		r.tables[0] = table{}
		r.tables, err = r.tables[1:], nil
	}
	return mark, err
}
