package codec

import (
	"errors"
	"fmt"
)

// FailedKey starts the line by which a command tells the next in a pipe of its failure. In JSON it is an object's key.
const FailedKey = "#failed"

// FailedMark is FailedKey at the start of a line.
const FailedMark = FailedKey + " "

// UpstreamFailure is the error of a reader that meets such a line. It is no fault of a row, so it is never set aside.
func UpstreamFailure(reason string) error {
	return fmt.Errorf("the input is cut short, as an earlier command failed: %s", reason)
}

// ErrCutLine is the fault of a last line that lacks its end, where lines must have one.
var ErrCutLine = errors.New("the line is cut short: the sender stopped before its end")
