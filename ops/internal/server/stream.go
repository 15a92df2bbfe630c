package server

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"orbpipe/formats"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// clockNames are what the state file and the API call each pipe.Clock.
var clockNames = [...]string{pipe.ISO: "iso", pipe.MJD: "mjd", pipe.Seconds: "seconds"}

// stream is a registered name with fixed columns.
type stream struct {
	streamRecord
	schema pipe.Schema
	prefix prefix
	tally  atomic.Pointer[tally]
	kept   []uint64 // the numbers of its posts in the journal, under whose lock it is
}

func (r streamRecord) stream() (*stream, error) {
	s := &stream{streamRecord: r, schema: pipe.NewSchema(r.Columns...)}
	clock := slices.Index(clockNames[:], r.Clock)
	s.schema.Timestamp, s.schema.Clock, s.schema.Relation = r.Timestamp, pipe.Clock(clock), r.Relation
	s.prefix = prefixOf("stream", key(r.Name), r.Columns, r.Timestamp, r.Clock, r.Relation)
	s.tally.Store(&tally{latest: pipe.NoTime, reached: pipe.NoTime})
	switch {
	case !streamName.MatchString(r.Name):
		return nil, errors.New("a stream's name is up to 64 letters, digits and underscores, and starts with no digit")
	case clock <= 0 || s.schema.TimeIndex() < 0 && !r.Relation:
		return nil, errors.New("a stream needs a timestamp: a column time, mjd, ts or epoch, " +
			"or ?time=COLUMN to name another")
	}
	return s, nil
}

// newStream makes a stream with the columns of a header, or of a sample in any format.
func newStream(name string, sample []byte, options formats.ReadOptions) (*stream, error) {
	const maxHeaderBytes = 64 << 10
	reader, err := formats.NewReader(bytes.NewReader(sample), formats.Origin{Name: "header", Options: options})
	if errors.Is(err, io.EOF) {
		return nil, errors.New("send the stream's header, such as time,range,snr")
	} else if err != nil {
		return nil, err
	}
	schema := reader.Schema()
	if len(strings.Join(schema.Names(), ",")) > maxHeaderBytes {
		return nil, fmt.Errorf("the header is over the limit of %s", formatBytes(maxHeaderBytes))
	}
	return streamRecord{name, schema.Names(), schema.Timestamp, clockNames[schema.Clock], schema.Relation}.stream()
}

// post is the rows of one request, in its stream's columns. Queries share it, so it is immutable.
type post struct {
	number           uint64 // rises over all streams
	id               string // the client's name for it, if any
	parts            []part
	earliest, latest pipe.Time // of its rows and time marks
	rows             int
	bytes            int // bytes of memory
	warnings         []string
}

// part is a batch, which may be empty, and the mark after it, if any.
type part struct {
	batch *pipe.Batch
	mark  pipe.Mark
}

// memoryOf estimates the bytes of memory that a batch takes.
func memoryOf(batch *pipe.Batch) int {
	const perBatch, perRow, perCell = 256, 48, 4
	if batch.Len() == 0 {
		return perBatch
	}
	return perBatch + batch.Size() + batch.Len()*(perRow+perCell*batch.Row(0).Len())
}

// read parses and checks every row of a post. A post from a named sender does not end its input, so that a tracklet can
// continue in the sender's next post.
func (s *stream) read(body []byte, options formats.ReadOptions, sender string, limits Settings) (*post, error) {
	p := &post{earliest: pipe.Forever, latest: pipe.NoTime}
	reader, match, err := s.open(body, formats.Origin{Name: "post", Options: options, Warn: p.warn})
	if err != nil {
		return nil, err
	}
	number := 0
	if sender != "" {
		number = 1 + int(crc32.ChecksumIEEE([]byte(sender))>>2)
	}
	var read pipe.Batch
	for unpacked, ended := 0, false; !ended; {
		read.Reset()
		mark, readErr := reader.Read(&read)
		if err := stamp(&read, reader.Schema(), number); err != nil {
			return nil, err
		}
		if ended = errors.Is(readErr, io.EOF); readErr != nil && !ended {
			return nil, readErr
		}
		if mark.Kind == pipe.EndMark {
			mark.Input.Sender = number
		}
		batch := new(pipe.Batch)
		match.Append(batch, &read)
		p.parts, p.rows, p.bytes = append(p.parts, part{batch, mark}), p.rows+batch.Len(), p.bytes+memoryOf(batch)
		// Allow a quarter more, since reading can lengthen cells, as when it writes dates out in full.
		if unpacked += read.Size(); unpacked > limits.MaxPost+limits.MaxPost/4 {
			return nil, tooLarge("once read, the post is over the limit of %s (--max-post); send it in parts",
				formatBytes(limits.MaxPost))
		}
		if p.bytes > limits.MaxQueue {
			return nil, tooLarge("once read, the post would not fit a query's queue of %s (--max-queue); send it in parts",
				formatBytes(limits.MaxQueue))
		}
	}
	for stamp := range p.stamps {
		p.earliest, p.latest = min(p.earliest, stamp.Time), max(p.latest, stamp.Time)
	}
	if sender == "" {
		p.parts = append(p.parts, part{new(pipe.Batch), pipe.Mark{Kind: pipe.EndMark, Input: &pipe.Input{Name: "post"}}})
	}
	return p, nil
}

// advance makes a post that only moves the stream's time on.
func (s *stream) advance(body []byte, by string) (*post, error) {
	var d stage.Duration
	reached := s.tally.Load().reached
	switch err := d.UnmarshalText([]byte(by)); {
	case err != nil:
		return nil, fmt.Errorf("advance: %w", err)
	case d.Duration <= 0:
		return nil, errors.New("advance must be longer than zero")
	case len(body) > 0:
		return nil, errors.New("advance takes no rows; post them first")
	case reached == pipe.NoTime:
		return nil, conflict("the stream has no time to advance until it has had a row")
	}
	to, empty := reached.Add(d.Duration), new(pipe.Batch)
	mark := pipe.Mark{Kind: pipe.TimeMark, Time: to}
	return &post{parts: []part{{empty, mark}}, earliest: to, latest: to, bytes: memoryOf(empty)}, nil
}

// open reads the header of a post, whose columns may be any of the stream's, in any order.
func (s *stream) open(body []byte, origin formats.Origin) (formats.Reader, *pipe.Match, error) {
	usual := pipe.NewSchema(s.Columns...)
	if usual.Timestamp != s.Timestamp {
		origin.Options.Time = s.Timestamp
	}
	reader, err := formats.NewReader(bytes.NewReader(body), origin)
	if errors.Is(err, io.EOF) {
		return nil, nil, errors.New("the post is empty; it needs a header and rows")
	} else if err != nil {
		return nil, nil, err
	}
	schema := reader.Schema()
	for _, name := range schema.Names() {
		if s.schema.Index(name) >= 0 || name == schema.Timestamp {
			continue
		}
		advice := "nearest: " + strings.Join(pipe.Nearest(name[:min(len(name), 60)], s.Columns), ", ")
		if !bytes.Contains(body, []byte("\n")) && !bytes.HasPrefix(body, []byte("{")) {
			advice = "the post is a single line (curl -d drops line breaks: use --data-binary)"
		}
		return nil, nil, fmt.Errorf("post: the stream %s has no column %.60q; %s", s.Name, name, advice)
	}
	if schema.Clock == pipe.NoClock {
		return nil, nil, fmt.Errorf("post: the timestamp, %s, is missing", s.Timestamp)
	}
	match, err := pipe.NewMatch(schema, s.schema)
	if err != nil {
		return nil, nil, fmt.Errorf("post: %w", err)
	}
	return reader, match, nil
}

// stamp sets each tuple's sender, and fails on a tuple without a time.
func stamp(batch *pipe.Batch, schema pipe.Schema, sender int) error {
	for i := range batch.Len() {
		stamp := batch.Stamp(i)
		if stamp.Time == pipe.NoTime {
			return schema.TimeError(batch.Row(i), stamp)
		}
		stamp.Place.Sender = sender
		batch.SetStamp(i, stamp)
	}
	return nil
}

func (p *post) warn(message string) {
	message = forClients(message)
	if len(p.warnings) < maxNotes && !slices.Contains(p.warnings, message) {
		p.warnings = append(p.warnings, message)
	}
}

func (p *post) describe(c *pipe.Codec) {
	pipe.CodeInt(c, &p.bytes)
	pipe.CodeInt(c, &p.earliest, &p.latest)
	pipe.CodeSlice(c, &p.parts, func(part *part) {
		if c.Decoding() {
			part.batch = new(pipe.Batch)
		}
		c.Batch(part.batch)
		c.Mark(&part.mark)
	})
	c.Check(len(p.parts) > 0)
}
