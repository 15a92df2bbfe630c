package jetstream

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// The kinds of reason for which a message is set aside.
const (
	kindFault = "fault" // the chain refused it
	kindCrash = "crash" // its workers died
)

const (
	// mostDeaths is how many workers may die with a message as their only work, before it is blamed.
	mostDeaths    = 3
	longestReason = 1000
)

// handleSuspect handles a message that was delivered before. The count of deliveries would blame it
// for a full disk, or for another message that crashed the worker which held both. So it is handled
// alone, under a note that is taken back if the run fails in any orderly way.
func (w *working) handleSuspect(ctx context.Context, d *delivery) error {
	if err := w.commit(ctx); err != nil {
		return err
	}
	subject := w.client.subject("tries", w.Group, strconv.FormatUint(d.sequence, 10))
	note, err := w.client.latest(ctx, subject)
	if err != nil {
		return err
	}
	deaths := 0
	if note != nil {
		deaths, _ = strconv.Atoi(string(note.body)) // a damaged note blames nobody
	}
	if deaths >= mostDeaths {
		if err := w.setAside(ctx, d, kindCrash, fmt.Errorf("%d workers in turn died while they handled it", deaths)); err != nil {
			return err
		}
		d.from.done, d.from.delivered = d.sequence, d.count
		return w.acknowledge(ctx, d)
	}
	if err := w.client.publishNote(ctx, subject, []byte(strconv.Itoa(deaths+1))); err != nil {
		return err
	}
	w.Log.Info("trying again", "message", d.place())
	if err = w.pass(d); err == nil {
		err = w.commit(ctx)
	}
	if err != nil {
		_ = w.client.publishNote(ctx, subject, []byte(strconv.Itoa(deaths))) // the first error is the one to tell
	}
	return err
}

// setAside records, in the stream itself, why a message is given up.
func (w *working) setAside(ctx context.Context, d *delivery, kind string, cause error) error {
	reason, sequence := fmt.Sprintf("%.*s", longestReason, cause.Error()), strconv.FormatUint(d.sequence, 10)
	var row pipe.Batch
	for _, cell := range [...]string{time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), w.Group, sequence, d.origin(), reason} {
		row.AppendString(cell)
	}
	row.EndRow(pipe.Stamp{Time: pipe.NoTime})
	var body bytes.Buffer
	writer := formats.NewWire(&body, pipe.NewSchema("time", "group", "message", "input", "reason"))
	if err := cmp.Or(writer.Write(&row), writer.Close()); err != nil {
		return err
	}
	if _, err := w.client.publishOnce(ctx, w.client.subject("failed", w.Group, kind, sequence), newHeader("", false), body.Bytes()); err != nil {
		return err
	}
	if !strings.Contains(reason, d.place()) {
		reason = d.place() + ": " + reason
	}
	w.Log.Warn(reason + "; the message is set aside")
	w.feed.SetAside()
	return nil
}

// crashers gives the messages from a sequence number on that were set aside for killing their workers.
func (w *working) crashers(ctx context.Context, from uint64) (map[uint64]bool, error) {
	found := map[uint64]bool{}
	for {
		record, err := w.client.next(ctx, w.client.subject("failed", w.Group, kindCrash, "*"), from)
		if record == nil {
			return found, err
		}
		sequence, _ := strconv.ParseUint(record.subject[strings.LastIndexByte(record.subject, '.')+1:], 10, 64) // 0 is no message
		found[sequence], from = true, record.sequence+1
	}
}
