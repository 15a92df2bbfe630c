package formats

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/csv"
	"orbpipe/formats/internal/jsonl"
	"orbpipe/formats/internal/packing"
	"orbpipe/pipe"
)

// NewWriter writes the format that options name, or else that of the file name's extension, or else CSV.
// A further .gz or .zst, on either, packs the output.
func NewWriter(w io.Writer, name string, schema pipe.Schema, options WriteOptions) (Writer, error) {
	c, err := choose(name, options)
	if err != nil {
		return nil, err
	}
	return c.open(c.format.NewWriter, w, schema, options)
}

// NewAppender is NewWriter without a header, to continue earlier output that has the same columns.
func NewAppender(w io.Writer, name string, schema pipe.Schema, options WriteOptions) (Writer, error) {
	if err := CheckAppender(name, options); err != nil {
		return nil, err
	}
	c, _ := choose(name, options) // checked above
	return c.open(c.format.NewAppender, w, schema, options)
}

// CheckWriter gives the usage error that NewWriter would, before there is anything to write.
func CheckWriter(name string, options WriteOptions) error {
	_, err := choose(name, options)
	return err
}

// CheckAppender gives the usage error that NewAppender would, as for a format that cannot be appended to.
func CheckAppender(name string, options WriteOptions) error {
	c, err := choose(name, options)
	if err == nil && c.format.NewAppender == nil {
		return pipe.Usagef("a file in the format %s cannot be appended to; choose from %s", c.format.Name,
			formatNames(func(format codec.Format) bool { return format.NewAppender != nil }))
	}
	return err
}

// Extension gives the usual extension of the format that options name, such as .csv or .jsonl.gz.
func Extension(options WriteOptions) (string, error) {
	c, err := choose("", options)
	if err != nil {
		return "", err
	}
	usual := c.format.SavedAs
	if usual == "" && len(c.format.Extensions) > 0 {
		usual = c.format.Extensions[0]
	}
	return usual + c.packing, nil
}

// IsPacked tells whether NewWriter would pack its output.
func IsPacked(name string, options WriteOptions) bool {
	c, _ := choose(name, options) // packing does not depend on whether the format is known
	return c.packing != ""
}

// WritesMessages tells whether the format writes a CCSDS message for each object or orbit, and so heeds the option
// EndFile. It also tells whether it needs that option to write more than one.
func WritesMessages(name string, options WriteOptions) (writes, oneInFile bool) {
	c, _ := choose(name, options) // NewWriter reports the errors
	return c.format.Messages != 0, c.format.Messages == codec.OneMessage
}

// ApproachTime is the layout of the time that ends the name of a close approach, as EndFile is told it.
const ApproachTime = codec.ApproachTime

// WritesApproaches tells whether each message of the options' format is about a close approach.
func WritesApproaches(options WriteOptions) bool {
	c, _ := choose("", options) // NewWriter reports the errors
	return c.format.Approaches
}

// ChosenBy tells whether a file's extension chooses a format to write.
func ChosenBy(name string) bool {
	name, _ = packing.Cut(strings.ToLower(name))
	return slices.ContainsFunc(table, func(format codec.Format) bool { return hasExtension(name, format) })
}

func hasExtension(name string, format codec.Format) bool {
	return slices.ContainsFunc(format.Extensions, func(extension string) bool { return strings.HasSuffix(name, extension) })
}

// choice is how an output is written.
type choice struct {
	format  codec.Format
	packing string // an extension, or nothing
}

func choose(name string, options WriteOptions) (choice, error) {
	name, byName := packing.Cut(strings.ToLower(name))
	wanted, byFlag := packing.Cut(strings.ToLower(options.Format))
	c := choice{csv.Format, cmp.Or(byFlag, byName)}
	for _, format := range table {
		if format.Name == wanted || wanted == "" && hasExtension(name, format) {
			if format.NewWriter == nil {
				return c, pipe.Usagef("the format %s can be read, but not written", format.Name)
			}
			c.format = format
			return c, nil
		}
	}
	if wanted != "" {
		return c, pipe.Usagef("--format: there is no format %q; choose from %s", options.Format,
			formatNames(func(format codec.Format) bool { return format.NewWriter != nil }))
	}
	return c, nil
}

func formatNames(wanted func(codec.Format) bool) string {
	var names []string
	for _, format := range table {
		if wanted(format) {
			names = append(names, format.Name)
		}
	}
	return strings.Join(names, ", ")
}

func (c choice) open(start codec.NewWriter, w io.Writer, schema pipe.Schema, options WriteOptions) (Writer, error) {
	if c.packing == "" {
		return start(w, schema, options)
	}
	packer := &filePacker{to: w, packing: c.packing}
	if err := packer.begin(); err != nil {
		return nil, err
	}
	if endFile := options.EndFile; endFile != nil {
		options.EndFile = func(object string) error { return cmp.Or(packer.end(), endFile(object)) }
	}
	writer, err := start(packer, schema, options)
	if err != nil {
		return nil, err
	}
	return packedWriter{writer, packer}, nil
}

// filePacker packs one file after another.
type filePacker struct {
	to      io.Writer
	packing string
	file    packing.Packer // nil between files
}

func (p *filePacker) begin() (err error) {
	if p.file == nil {
		p.file, err = packing.NewPacker(p.to, p.packing)
	}
	return err
}

func (p *filePacker) Write(text []byte) (int, error) {
	if err := p.begin(); err != nil {
		return 0, err
	}
	return p.file.Write(text)
}

func (p *filePacker) flush() error {
	if p.file == nil {
		return nil
	}
	return p.file.Flush()
}

func (p *filePacker) end() error {
	file := p.file
	if p.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

type packedWriter struct {
	Writer
	packer *filePacker
}

func (w packedWriter) Flush() error { return errors.Join(w.Writer.Flush(), w.packer.flush()) }
func (w packedWriter) Close() error { return errors.Join(w.Writer.Close(), w.packer.end()) }

// NewWire writes CSV for another command to read from a pipe, unchanged. Flush it before writing a mark.
func NewWire(w io.Writer, schema pipe.Schema) Writer {
	readBack := func(text []byte) (Reader, error) { return NewReader(bytes.NewReader(text), Origin{Live: true}) }
	return csv.NewWire(w, schema, readBack)
}

// AppendMark writes a mark as it goes on the wire, between rows of CSV with the given clock.
func AppendMark(dst []byte, mark pipe.Mark, clock pipe.Clock) []byte {
	return csv.AppendMark(dst, mark, clock)
}

// AppendFailure writes the line that makes the next command in a pipe fail too.
func AppendFailure(dst []byte, failure error) []byte { return csv.AppendFailure(dst, failure) }

// AppendFailureIn is AppendFailure for the format that options name. A packed or binary one gets nothing, as its reader
// misses its ending.
func AppendFailureIn(options WriteOptions, dst []byte, failure error) []byte {
	switch c, _ := choose("", options); { // the writer has been opened with these options
	case c.packing != "" || c.format.Magic != "":
		return dst
	case c.format.Name == jsonl.Lines.Name:
		return jsonl.AppendFailure(dst, failure)
	default:
		return AppendFailure(dst, failure)
	}
}

// NewScreen gives the test of the rows that NewWriter's writer can write. It is nil if that takes any row, or none.
func NewScreen(name string, schema pipe.Schema, options WriteOptions) pipe.Screen {
	c, _ := choose(name, options) // NewWriter reports the errors
	writer, err := c.format.NewWriter(io.Discard, schema, options)
	if screener, ok := writer.(codec.Screener); ok && err == nil {
		return screener.Screen
	}
	return nil
}
