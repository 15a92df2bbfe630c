package jetstream

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"orbpipe/pipe"
)

// The kinds of reason for which a message is set aside.
const (
	kindFault = "fault" // the chain refused it
	kindCrash = "crash" // its workers died
)

const (
	// maxDeaths is how many workers may die with a message as their only work, before it is set aside.
	maxDeaths       = 3
	maxReasonLength = 1000
)

// handleRedelivered handles a message that was delivered before, and may have crashed its worker. JetStream's count of
// deliveries cannot tell, since a full disk or another message raises it too. So the message is handled alone, and a
// count of deaths is raised first and lowered again if the run fails without dying.
func (w *workerRun) handleRedelivered(ctx context.Context, d *delivery) error {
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
		deaths, _ = strconv.Atoi(string(note.body)) // a damaged count is zero
	}
	if deaths >= maxDeaths {
		cause := fmt.Errorf("%d workers in turn died while they handled it", deaths)
		if err := w.setAside(ctx, d, kindCrash, cause); err != nil {
			return err
		}
		m := passed{delivery: d}
		if w.Copy != nil {
			m.update = d.from.store.unchanged()
		}
		return w.finish(ctx, m)
	}
	if err := w.client.publishNote(ctx, subject, []byte(strconv.Itoa(deaths+1))); err != nil {
		return err
	}
	w.Log.Info("trying again", "message", d.place())
	err = w.pass(ctx, d)
	if err == nil {
		err = w.commit(ctx)
	}
	if err != nil {
		_ = w.client.publishNote(ctx, subject, []byte(strconv.Itoa(deaths))) // the first error is the one to tell
	}
	return err
}

// setAside records, in the stream itself, why a message is given up.
func (w *workerRun) setAside(ctx context.Context, d *delivery, kind string, cause error) error {
	reason, sequence := fmt.Sprintf("%.*s", maxReasonLength, cause.Error()), strconv.FormatUint(d.sequence, 10)
	var row pipe.Batch
	now := time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
	for _, cell := range [...]string{now, w.Group, sequence, d.origin(), reason} {
		row.AppendString(cell)
	}
	row.EndRow(pipe.Stamp{Time: pipe.NoTime})
	var body bytes.Buffer
	if err := encode(&body, pipe.NewSchema("time", "group", "message", "input", "reason"), &row); err != nil {
		return err
	}
	subject := w.client.subject("failed", w.Group, kind, sequence)
	if _, err := w.client.publishOnce(ctx, subject, newHeader("", false), body.Bytes()); err != nil {
		return err
	}
	if !strings.Contains(reason, d.place()) {
		reason = d.place() + ": " + reason
	}
	w.Log.Warn(reason + "; the message is set aside")
	w.feed.SetAside()
	return nil
}

// messagesSetAside gives the messages from a sequence number on that the group has set aside.
func (w *workerRun) messagesSetAside(ctx context.Context, from uint64) (map[uint64]bool, error) {
	found := map[uint64]bool{}
	for {
		record, err := w.client.next(ctx, w.client.subject("failed", w.Group, ">"), from)
		if record == nil {
			return found, err
		}
		last := record.subject[strings.LastIndexByte(record.subject, '.')+1:]
		sequence, _ := strconv.ParseUint(last, 10, 64) // no message has 0
		found[sequence], from = true, record.sequence+1
	}
}
