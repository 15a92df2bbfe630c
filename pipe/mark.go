package pipe

// MarkKind says what a Mark means.
type MarkKind uint8

const (
	// NoMark is the kind of the zero Mark.
	NoMark MarkKind = iota
	// TimeMark is a watermark (a heartbeat in STREAM): no later tuple has a time before Mark.Time.
	TimeMark
	// EndMark says that Mark.Input has ended.
	EndMark
)

// Mark is a punctuation: a statement about the stream that travels in order with its tuples.
type Mark struct {
	Kind  MarkKind
	Time  Time
	Input *Input
	// Quiet marks stay inside the process: they are not written to a pipe or a file.
	Quiet bool
	// Sender is not zero for a time mark that follows the clock of one of several inputs that are read at once.
	Sender int
}

// Input is one file, or one message, of a source.
type Input struct {
	// Name is the input's path, relative to its folder if it was found in one.
	Name string
	// ID differs for each version of each input of an acknowledging source, and is the same when one is read again.
	ID string
	// Failure is why the input was abandoned. Any output made from it is to be discarded.
	Failure error
	// Sender is not zero for one of several inputs that are read at once. Only its own tuples end with it.
	Sender int
	// Fragment says that the input is an arbitrary slice of a stream, so a tracklet may continue past its end.
	Fragment bool
	// Continues says that the input ends only to be committed, and that the next one goes on with the same stream.
	// A Stateful operator does not see such an end, unless it is also a Committer.
	Continues bool

	origin *feeder
}
