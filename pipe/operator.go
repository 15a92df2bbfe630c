package pipe

import (
	"context"
	"time"
)

// Operator turns batches into batches. It does no I/O and starts no goroutine, and its methods are called one at a
// time. It may also be an Advancer, InputEnder, Finisher, Idler, Reopener, Sizer, Parallel, Stateful or
// Committer.
type Operator interface {
	// Open returns the schema of each output, given that of each input. It is not called if no input has even a header.
	// If only some lack one, their schemas have no columns.
	Open(inputs []Schema) ([]Schema, error)
	// Push processes tuples of one input. The batch is valid only during the call, and must not be changed. An operator
	// with several inputs first gets all of any input without timestamps, and then the others' tuples in time order,
	// with ties in order of input. If only one input has timestamps, its tuples may be in any order.
	Push(input int, batch *Batch, out *Output) error
}

// Advancer is an operator that acts on time marks. It must forward them itself, with Output.Mark, and so can hold one
// back until its earlier results are out. The runner forwards the marks of other operators.
type Advancer interface {
	Advance(mark Mark, out *Output) error
}

// InputEnder is an operator that acts when an input file ends. The mark is passed on after its output.
type InputEnder interface {
	EndInput(input *Input, out *Output) error
}

// Finisher is an operator that emits results when all of its input has ended.
type Finisher interface {
	Finish(out *Output) error
}

// Flusher is an operator that holds back results only to work on several at once. Flush is called before each commit
// that a source asks for, and must emit them.
type Flusher interface {
	Flush(out *Output) error
}

// Idler is an operator with timeouts. While a live source sends no tuples, Idle is called a few times a second.
type Idler interface {
	Idle(silence time.Duration, out *Output) error
}

// IdleSink is a sink with timeouts, called as an Idler is.
type IdleSink interface {
	Idle(silence time.Duration) error
}

// Reopener is an operator of one input, or a sink, whose Open may be called again when a later
// file has other columns. For the others, later files' columns are matched to the first's by name.
type Reopener interface {
	Reopens() bool
}

// Unordered is an operator of several inputs that can opt out of time order and take tuples and marks as they arrive,
// so that a silent input holds up no other. Its Open is then called as each input announces its first schema.
type Unordered interface {
	ByArrival() bool
}

// Committer is a node that writes: a sink, or an operator with a store of its own.
type Committer interface {
	// Commit makes durable what was written for the inputs that ended without a fault. Every committer commits before a
	// source records an input as done, and once more when the run has succeeded.
	Commit() error
	// Close is called once, whether or not Open was. Failure is nil if the run has succeeded.
	// Sinks are closed before operators, which so learn whether their output is safe.
	Close(failure error) error
}

// Waiter is a sink that may block for long, for example until a peer reconnects. Before the run starts, it gets a
// context that is done once it should stop waiting.
type Waiter interface {
	WaitUntil(ctx context.Context)
}

type interruptionKey struct{}

// Interruption returns, from a Waiter's context, a channel that is closed only when the run's caller cancels it. The
// context itself is also done when the run has failed, and before Close.
func Interruption(ctx context.Context) <-chan struct{} {
	done, _ := ctx.Value(interruptionKey{}).(<-chan struct{})
	return done
}

// Sink writes a stream. A DataError from it fails the current input; any other error ends the run.
type Sink interface {
	Open(schema Schema) error
	// Write takes tuples. The batch is valid only during the call.
	Write(batch *Batch) error
	Mark(mark Mark) error
	// Flush is called when live input goes quiet.
	Flush() error
	Committer
}

// Screen returns why a sink cannot write a tuple, or nil if it can.
type Screen func(row Row, stamp Stamp) *DataError

// Screener is a sink that cannot write every tuple. The runner keeps those from it, and rejects them as an operator
// would.
type Screener interface {
	// Screen is called after each Open, with the same schema. It returns nil if every tuple will do.
	Screen(schema Schema) Screen
}

// Source reads a stream, in a goroutine of its own.
type Source interface {
	Traits() Traits
	// Run returns when the input has ended, the context is done, or the feed returns an error.
	Run(ctx context.Context, feed *Feed) error
}

// Traits say how a source behaves.
type Traits struct {
	// Live input can go quiet: a pipe, a socket, a watched folder.
	Live bool
	// Stoppable sources end cleanly when the run is cancelled, and the run then succeeds.
	Stoppable bool
	// Acknowledges says that the source records each input as done, after Feed.Commit. A fault in
	// the data then fails one input, and the run goes on.
	Acknowledges bool
	// Shared says that the source serves independent senders. A fault in the data then only sets the faulty rows aside,
	// with a warning, so that one sender cannot stop the others.
	Shared bool
	// Resumes says that the source calls Feed.Restore, and goes on where the last checkpoint stopped.
	Resumes bool
	// Paced says that the graph never pauses the source, which asks Feed.Ahead instead. One goroutine can then feed
	// several sources.
	Paced bool
	// Idles says that the source calls Feed.Idle in place of the runner's timer, so that it can repeat that after a crash.
	Idles bool
}
