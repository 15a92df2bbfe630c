package input

import (
	"fmt"
	"io"
	"os"

	"orbpipe/formats"
)

// ParseFile reads the whole text file that a flag names, and parses it. An error names the flag or the file.
func ParseFile[T any](flag, path string, parse func(text string) (T, error)) (parsed T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return parsed, fmt.Errorf("%s: %w", flag, err)
	}
	defer func() { _ = file.Close() }() // it was only read
	decoded, err := formats.UnpackedText(file, "")
	var text []byte
	if err == nil {
		text, err = io.ReadAll(decoded)
	}
	if err == nil {
		parsed, err = parse(string(text))
	}
	if err != nil {
		return parsed, fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}
