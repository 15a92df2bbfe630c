package jetstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/pipe"
)

// Sink publishes a stream. Each message is stored before the next is sent, so that none overtakes another.
type Sink struct {
	Link
	Layout
	// Completion says when a tracklet is complete.
	Completion tracklet.Flags
	// Loose sends detections as they come, like any other rows.
	Loose bool
	// Ordinal tells this sink from others of its chain that write the same stream.
	Ordinal int

	ctx     context.Context
	client  *client
	columns *columns
	senders map[int]*sender
	body    bytes.Buffer
	repeats int // messages of inputs without an ID that the stream had already

	reached pipe.Time   // by the latest mark
	marks   []markState // for each partition
}

// sender is the state of one sender's current input.
type sender struct {
	gatherer
	// id is the input's ID, if its source can read it again. Otherwise message ids are made from the rows.
	id, origin      string
	begun, fragment bool
	// lastIDs has, for each partition, the id from which that of its next message is made.
	lastIDs []string
	// cutAt is the number of rows at which to cut again.
	cutAt                   int
	heldSince, blockedSince time.Time
}

// markState records the last time mark that a partition was sent, and when it last got a mark and rows.
type markState struct {
	time           pipe.Time
	markAt, rowsAt time.Time
}

const (
	// linger is how long live rows wait for others to share their message.
	linger = time.Second
	// A complete tracklet waits for open ones, so as to keep the rows in order, up to these limits.
	maxBlockedTime = 5 * time.Second
	maxBlockedRows = 500_000
	// maxGatheredMessages is how many messages' worth of rows are gathered before a cut.
	maxGatheredMessages = 64
	maxMarkPeriod       = 5 * time.Minute
)

// WaitUntil implements pipe.Waiter.
func (s *Sink) WaitUntil(ctx context.Context) {
	var cancel context.CancelFunc
	s.ctx, cancel = withGracePeriod(ctx)
	context.AfterFunc(ctx, func() {
		if !errors.Is(context.Cause(ctx), context.Canceled) { // the run has failed, and is not merely stopping
			cancel()
		}
	})
	s.senders, s.reached = map[int]*sender{}, pipe.NoTime
}

func (s *Sink) connect() (err error) {
	if s.client != nil {
		return nil
	}
	if s.client, err = connect(s.ctx, s.Link); err != nil {
		return err
	}
	if err := s.client.findOrCreate(s.ctx, s.Layout); err != nil {
		return err
	}
	s.marks = slices.Repeat([]markState{{time: pipe.NoTime, rowsAt: time.Now()}}, s.client.partitions)
	return nil
}

// Reopens implements pipe.Reopener: each message has a header of its own.
func (*Sink) Reopens() bool { return true }

// Open implements pipe.Sink.
func (s *Sink) Open(schema pipe.Schema) error {
	found, err := findColumns(schema, s.Key, s.Loose)
	if err != nil {
		return &pipe.DataError{Cause: err}
	}
	s.columns = found
	return s.connect()
}

func (s *Sink) sender(number int) *sender {
	from := s.senders[number]
	if from == nil {
		from = &sender{lastIDs: make([]string, s.client.partitions)}
		from.Rules, from.partitions = s.Completion, s.client.partitions
		s.senders[number] = from
	}
	return from
}

// BeginInput starts an input whose rows follow without a pause, and will be the same if it is read again.
func (s *Sink) BeginInput(input *pipe.Input) error {
	if err := s.Commit(); err != nil {
		return err
	}
	from := s.sender(0)
	from.id, from.origin, from.begun, from.fragment = input.ID, input.Name, true, input.Fragment
	clear(from.lastIDs)
	return nil
}

// Write implements pipe.Sink.
func (s *Sink) Write(batch *pipe.Batch) error {
	var from *sender
	for i := range batch.Len() {
		stamp := batch.Stamp(i)
		if i == 0 || stamp.Place.Sender != batch.Stamp(i-1).Place.Sender {
			from = s.sender(stamp.Place.Sender)
			if err := s.resume(from, stamp.Place); err != nil {
				return err
			}
		}
		if err := from.add(batch.Row(i), stamp); err != nil {
			return err
		}
		if held := from.rows.Len(); held >= from.cutAt {
			if err := s.cut(from, cutOptions{more: true, overtake: held >= maxBlockedRows}); err != nil {
				return err
			}
		}
	}
	return nil
}

// resume readies a sender for rows with the latest columns.
func (s *Sink) resume(from *sender, at pipe.Place) error {
	if from.columns != nil && !from.schema.Equal(s.columns.schema) {
		if err := s.finish(from); err != nil {
			return err
		}
	}
	if !from.begun && from.origin != at.File {
		from.origin = at.File
		clear(from.lastIDs)
	}
	from.columns, from.begun = s.columns, true
	if from.rows.Len() == 0 {
		from.scheduleCut()
	}
	return nil
}

// scheduleCut sets the number of rows at which to cut next. Each cut copies the rows that wait, so the more of them
// there are, the later it comes.
func (from *sender) scheduleCut() {
	held := from.rows.Len()
	from.cutAt = 2*held + 1 + min(from.partitions, maxGatheredMessages)*messageCells/len(from.schema.Columns)
	if held < maxBlockedRows/2 {
		from.cutAt = min(from.cutAt, maxBlockedRows)
	}
	from.heldSince = time.Now()
}

func (s *Sink) cut(from *sender, how cutOptions) error {
	if from.rows.Len() == 0 {
		return nil
	}
	blocked, err := from.cut(how, func(partition int, rows *pipe.Batch) error { return s.send(from, partition, rows) })
	from.scheduleCut()
	if !blocked {
		from.blockedSince = time.Time{}
	} else if from.blockedSince.IsZero() {
		from.blockedSince = time.Now()
	}
	return err
}

func (s *Sink) finish(from *sender) error {
	from.CompleteAll()
	return s.cut(from, cutOptions{})
}

func (s *Sink) send(from *sender, partition int, rows *pipe.Batch) error {
	if err := encode(&s.body, from.schema, rows); err != nil {
		return err
	}
	// The rows of an input with an ID are left out of the id, since another machine's last digits may differ. This text
	// must not change between releases, or an input that is sent again would be stored twice.
	content := fmt.Sprintf("%s{%v %s} %t", from.id, s.Completion.Gap.Duration, s.Completion.Until, s.Loose)
	if from.id == "" {
		content = from.origin + digestBytes(s.body.Bytes())
	}
	id := digest(content, from.lastIDs[partition], fmt.Sprint(s.Ordinal, partition))
	header := newHeader(from.origin, s.Loose || from.fragment)
	fresh, err := s.client.publishOnce(s.ctx, s.rowSubject(partition, id), header, s.body.Bytes())
	if err == nil && !fresh && from.id == "" {
		s.repeats++
	}
	from.lastIDs[partition], s.marks[partition].rowsAt = id, time.Now()
	return err
}

// Mark implements pipe.Sink.
func (s *Sink) Mark(mark pipe.Mark) error {
	if mark.Kind == pipe.TimeMark {
		if !mark.Quiet {
			s.reached = max(s.reached, mark.Time)
			for _, from := range s.senders {
				from.CompleteFarFrom(mark.Time)
			}
		}
		return nil
	}
	from := s.senders[mark.Input.Sender]
	if from == nil {
		return nil
	}
	if mark.Input.Failure != nil || mark.Input.Sender != 0 || from.id != "" {
		delete(s.senders, mark.Input.Sender)
	}
	from.begun = false
	if mark.Input.Failure != nil {
		return nil
	}
	return s.finish(from)
}

func (s *Sink) eachSender(do func(*sender) error) error {
	for _, number := range slices.Sorted(maps.Keys(s.senders)) {
		if err := do(s.senders[number]); err != nil {
			return err
		}
	}
	return nil
}

// Flush implements pipe.Sink.
func (s *Sink) Flush() error {
	err := s.eachSender(func(from *sender) error {
		if time.Since(from.heldSince) < linger {
			return nil
		}
		overdue := !from.blockedSince.IsZero() && time.Since(from.blockedSince) >= maxBlockedTime
		return s.cut(from, cutOptions{overtake: overdue})
	})
	if err != nil {
		return err
	}
	return s.publishTimeMark(false)
}

// Idle implements pipe.IdleSink.
func (s *Sink) Idle(silence time.Duration) error {
	if s.Completion.CompletedBySilence(silence) {
		for _, from := range s.senders {
			from.CompleteAll()
		}
	}
	return s.Flush()
}

// publishTimeMark sends the latest time mark, held back to the earliest row that still waits. The longer a partition
// has been quiet, the rarer its marks, so that an idle feed does not fill the stream.
func (s *Sink) publishTimeMark(last bool) error {
	var due []int
	for partition, t := range s.marks {
		period := min(max(time.Since(t.rowsAt)/8, linger), maxMarkPeriod)
		if s.reached > t.time && (last || time.Since(t.markAt) >= period) {
			due = append(due, partition)
		}
	}
	if len(due) == 0 || s.columns == nil || s.columns.schema.Clock == pipe.NoClock {
		return nil
	}
	mark := pipe.Mark{Kind: pipe.TimeMark, Time: s.reached}
	for _, from := range s.senders {
		mark.Time = from.earliest(mark.Time)
	}
	if err := encode(&s.body, s.columns.schema, new(pipe.Batch)); err != nil {
		return err
	}
	body := formats.AppendMark(s.body.Bytes(), mark, s.columns.schema.Clock)
	for _, partition := range due {
		t := &s.marks[partition]
		t.markAt = time.Now()
		if mark.Time > t.time {
			if err := s.client.publishNote(s.ctx, s.rowSubject(partition, timeToken), body); err != nil {
				return err
			}
			t.time = mark.Time
		}
	}
	return nil
}

// Commit implements pipe.Sink.
func (s *Sink) Commit() error {
	if err := s.connect(); err != nil {
		return err
	}
	return s.eachSender(s.finish)
}

// Close implements pipe.Sink.
func (s *Sink) Close(failure error) error {
	if s.client == nil {
		return nil
	}
	defer s.client.conn.Close()
	if s.repeats > 0 {
		s.Log.Warn(fmt.Sprintf("%s already had %d of the messages, from an earlier run on the same input; "+
			"they were not added again", s.Address, s.repeats))
	}
	if failure != nil {
		return nil
	}
	return s.publishTimeMark(true)
}
