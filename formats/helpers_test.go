package formats_test

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// table is all that a reader gave.
type table struct {
	schema pipe.Schema
	rows   pipe.Batch
}

func tableOf(names []string, rows [][]string) *table {
	t := &table{schema: pipe.NewSchema(names...)}
	for _, row := range rows {
		for _, cell := range row {
			t.rows.AppendString(cell)
		}
		t.rows.EndRow(pipe.Stamp{})
	}
	return t
}

func readTable(r io.Reader, origin formats.Origin) (*table, error) {
	origin.Name = "f"
	reader, err := formats.NewReader(r, origin)
	if err != nil {
		return nil, err
	}
	t := &table{schema: reader.Schema()}
	for err == nil {
		var batch pipe.Batch
		_, err = reader.Read(&batch)
		t.rows.AppendRows(&batch, 0, batch.Len())
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return t, err
}

func (t *table) save(format string) ([]byte, error) {
	var out bytes.Buffer
	writer, err := formats.NewWriter(&out, "", t.schema, formats.WriteOptions{Format: format})
	if err == nil {
		err = errors.Join(writer.Write(&t.rows), writer.Close())
	}
	return out.Bytes(), err
}

// String gives the table as CSV.
func (t *table) String() string {
	text, _ := t.save("csv") // a buffer does not fail
	return string(text)
}

// flags takes options as they are typed, parted by " --".
func flags(typed string) (options formats.ReadOptions) {
	for flag := range strings.SplitSeq(" "+typed, " --") {
		switch name, value, _ := strings.Cut(flag, " "); name {
		case "time":
			options.Time = value
		case "time-format":
			options.TimeFormat = value
		case "encoding":
			options.Encoding = value
		case "sheet":
			options.Sheet = value
		case "decimal":
			options.Decimal = value
		case "column":
			options.Column = append(options.Column, value)
		case "unit":
			options.Unit = append(options.Unit, value)
		}
	}
	return options
}
