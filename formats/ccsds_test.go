package formats

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"orbpipe/pipe"
)

// rewritten reads text in any format and writes it in the one named.
func rewritten(text, format string) (string, error) {
	reader, err := NewReader(strings.NewReader(text), Origin{Name: "f"})
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	options := WriteOptions{Format: format, KeepPoor: true, Covariance: strings.HasPrefix(format, "oem")}
	if !strings.HasSuffix(format, "-xml") {
		options.EndFile = func(string) error { return nil } // as if the files were joined by cat
	}
	writer, err := NewWriter(&out, "", reader.Schema(), options)
	for ended := false; err == nil && !ended; {
		var batch pipe.Batch
		_, err = reader.Read(&batch)
		if ended = errors.Is(err, io.EOF); err == nil || ended {
			err = writer.Write(&batch)
		}
	}
	if err == nil {
		err = writer.Close()
	}
	return out.String(), err
}

// fuzzMessage holds that whatever can be read and written in a format can be read again, in both syntaxes alike.
func fuzzMessage(f *testing.F, sample, format string) {
	for _, name := range []string{format, format + "-xml"} {
		seed, err := rewritten(sample, name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(seed)
	}
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		var rows []int
		for _, name := range []string{format, format + "-xml"} {
			written, err := rewritten(text, name)
			if err != nil || written == "" {
				return
			}
			table, err := rewritten(written, "csv")
			if err != nil {
				t.Fatalf("%v, in\n%s", err, written)
			}
			rows = append(rows, strings.Count(table, "\n"))
		}
		if rows[0] != rows[1] {
			t.Errorf("KVN gives %d lines, and XML %d", rows[0], rows[1])
		}
	})
}

func FuzzTDM(f *testing.F) {
	sample, err := os.ReadFile("../testdata/examples/pass.tdm")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(strings.ReplaceAll(string(sample), "MODE = SEQUENTIAL", "TIMETAG_REF = TRANSMIT"))
	fuzzMessage(f, string(sample), "tdm")
}

const sampleOEM = `CCSDS_OEM_VERS = 2.0
META_START
CENTER_NAME = EARTH
REF_FRAME = ITRF-97
TIME_SYSTEM = TT
META_STOP
2020-001T00:00:00 7000 0 0 0 7.5 0
2020-001T00:01:00 6985 450 0 -0.5 7.5 0
COVARIANCE_START
EPOCH = 2020-001T00:00:00
COV_REF_FRAME = RTN
1 0 1 0 0 1 0 0 0 1 0 0 0 0 1 0 0 0 0 0 1
COVARIANCE_STOP
`

func FuzzOPM(f *testing.F) { fuzzMessage(f, sampleOEM, "opm") }
func FuzzOEM(f *testing.F) { fuzzMessage(f, sampleOEM, "oem") }

func FuzzCDM(f *testing.F) {
	sample, err := os.ReadFile("../testdata/examples/approach.cdm")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(strings.ReplaceAll(string(sample), "REF_FRAME = EME2000", "REF_FRAME = ITRF\nAREA_PC = 2 [m**2]"))
	fuzzMessage(f, string(sample), "cdm")
}
