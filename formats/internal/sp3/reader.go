package sp3

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

var names = []string{"object_id", "status", "reason", "epoch", "frame", "x", "y", "z", "vx", "vy", "vz", "predicted"}

type reader struct {
	*codec.Rows
	in    *codec.Input
	lines *codec.Lines

	header
	described bool      // the first %c line has been read
	open      bool      // the file's EOF line is still to come
	epoch     pipe.Time // NoTime before the first, and after a faulty one
	held      *record   // waits for its velocity
}

// record is one satellite at one epoch.
type record struct {
	line      int
	satellite string
	// position is in km and velocity in km/s. NaN stands for what is absent.
	position, velocity   [3]float64
	manoeuvre, predicted bool
}

var absent = [3]float64{math.NaN(), math.NaN(), math.NaN()}

func newReader(in *codec.Input) (codec.Reader, error) {
	rows, err := codec.FixedRows(in, "an SP3 file", names)
	return &reader{Rows: rows, in: in, lines: codec.NewLines(in), epoch: pipe.NoTime}, err
}

func (r *reader) Read(batch *pipe.Batch) (pipe.Mark, error) {
	for !batch.Full() && (batch.Len() == 0 || !r.lines.WouldWait()) {
		raw, err := r.lines.Next()
		if errors.Is(err, io.EOF) {
			r.endFile()
			if fault := r.release(batch); fault != nil {
				return pipe.Mark{}, fault
			}
		}
		if err == nil {
			err = r.take(strings.TrimRight(string(raw), " \t\x1a"), batch)
		}
		if err != nil {
			return pipe.Mark{}, err
		}
	}
	return pipe.Mark{}, nil
}

func (r *reader) endFile() {
	if r.open {
		r.in.Warn(r.in.Place(r.lines.Number).String() + ": the SP3 file has no line EOF; it may have been cut short")
	}
	r.open = false
}

// take reads one line. A faulty record can be set aside, but a faulty header ends the input.
func (r *reader) take(line string, batch *pipe.Batch) (err error) {
	if line == "" || strings.HasPrefix(line, "EP") || strings.HasPrefix(line, "EV") { // those are correlations
		return nil
	}
	if line[0] != 'V' {
		if fault := r.release(batch); fault != nil {
			return fault
		}
	}
	if line[0] == '#' && strings.HasPrefix(line, codec.FailedMark) {
		return codec.UpstreamFailure(line[len(codec.FailedMark):])
	}
	if strings.IndexByte("#+%/E", line[0]) >= 0 || line[0] == '*' && r.system == "" {
		if err := r.takeHeader(line); err != nil {
			return r.in.Fault(r.lines.Number, err)
		}
		return nil
	}
	switch line[0] {
	case '*':
		r.epoch, err = r.parseEpoch(line)
	case 'P':
		err = r.takePosition(line)
	case 'V':
		err = r.takeVelocity(line)
	default:
		// It may be a damaged epoch, whose records must not pass for those of the last.
		r.epoch, err = pipe.NoTime, fmt.Errorf("%.40q is no line of an SP3 file", line)
	}
	if err != nil {
		return r.in.Reject([]byte(line), r.in.Fault(r.lines.Number, err))
	}
	return nil
}

// takeHeader also takes the end of a file and the start of another, as cat leaves them.
func (r *reader) takeHeader(line string) (err error) {
	rest, ends := strings.CutPrefix(line, "EOF")
	if ends {
		r.open, r.epoch = false, pipe.NoTime
	}
	switch {
	case strings.HasPrefix(rest, "#") && firstLine.MatchString(rest):
		r.endFile()
		r.open, r.described, r.epoch = true, false, pipe.NoTime
		r.header, err = parseFirstLine(rest)
	case strings.HasPrefix(line, "%c") && !r.described:
		r.described, err = true, r.setSystem(line)
	case line[0] == '*':
		err = errors.New("the header has no line %c to give the time system")
	case line[0] == 'E' && !ends:
		err = fmt.Errorf("%.40q is no line of an SP3 file", line)
	}
	return err
}

func (r *reader) takePosition(line string) error {
	if r.epoch == pipe.NoTime {
		return errors.New("the position has no epoch before it")
	}
	position, err := parseVector(line, 0)
	if err == nil {
		r.held = &record{
			line: r.lines.Number, satellite: satellite(line), position: position, velocity: absent,
			manoeuvre: columns(line, 79, 79) == "M", predicted: columns(line, 80, 80) == "P",
		}
	}
	return err
}

func (r *reader) takeVelocity(line string) (err error) {
	if r.held == nil || r.held.satellite != satellite(line) {
		return errors.New("the velocity does not follow a position of its satellite")
	}
	const decimetres = -4 // as a power of ten of kilometres
	r.held.velocity, err = parseVector(line, decimetres)
	return err
}

// satellite gives an id such as G05. Version a has only the number, which is that of a GPS satellite.
func satellite(line string) string {
	id := []byte((line + "   ")[1:4])
	for i, c := range id {
		if c == ' ' {
			id[i] = "G00"[i]
		}
	}
	return strings.ToValidUTF8(string(id), "?")
}

// parseVector reads the three numbers of a record, times a power of ten. Zeros or nines mark them as bad or absent.
func parseVector(line string, power int) (vector [3]float64, err error) {
	const start, width, nines = 5, 14, 999999
	if len(line) < start-1+3*width {
		return absent, errors.New("the record is cut short")
	}
	bad := false
	for i := range vector {
		first, last := start+i*width, start+(i+1)*width-1
		text := []byte(columns(line, first, last))
		value, ok := pipe.ParseNumber(text)
		if !ok {
			return absent, fmt.Errorf("columns %d to %d hold %q, which is not a number", first, last, text)
		}
		vector[i], bad = codec.Shift(text, power), bad || math.Abs(value) >= nines
	}
	if bad || vector == [3]float64{} {
		return absent, nil
	}
	return vector, nil
}

// release adds the row of the record that is held, if there is one.
func (r *reader) release(batch *pipe.Batch) *pipe.DataError {
	held := r.held
	if held == nil {
		return nil
	}
	r.held = nil
	status, reason := "ok", ""
	if math.IsNaN(held.position[0]) {
		status, reason, held.velocity = "failed", "the position is marked as bad or absent", absent
	} else if held.manoeuvre {
		status, reason = "poor", "the satellite has manoeuvred since the last epoch"
	}
	batch.AppendStrings(held.satellite, status, reason)
	batch.AppendTime(pipe.ISO, r.epoch)
	batch.AppendString(r.frame)
	for _, vector := range [...][3]float64{held.position, held.velocity} {
		for _, value := range vector {
			batch.AppendNumber(value)
		}
	}
	batch.AppendString(fmt.Sprint(held.predicted))
	return r.End(batch, r.in.Place(held.line))
}
