package formats

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"orbpipe/pipe"
)

const sampleTLE = `STATION
1 A0001U 24001AB  24366.50000000 -.00000123 -12345-6 -11606-4 0  9992
2 A0001  51.6416 247.4627 0006703 130.5360 325.0288 15.50125391  5636
`

// convertSets reads text in any format and writes it in the named one.
func convertSets(text, format string, options ReadOptions) (string, error) {
	reader, err := NewReader(strings.NewReader(text), Origin{Name: "f", Options: options})
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	writer, err := NewWriter(&out, "", reader.Schema(), WriteOptions{Format: format})
	for ended := false; err == nil && !ended; {
		var batch pipe.Batch
		_, err = reader.Read(&batch)
		if ended = errors.Is(err, io.EOF); ended || err == nil {
			err = writer.Write(&batch)
		}
	}
	if err == nil {
		err = writer.Close()
	}
	return out.String(), err
}

// The checksum is blind to these, and may be switched off.
func TestDamagedTLEIsRefused(t *testing.T) {
	for _, c := range []struct{ good, bad, want string }{
		{"247.4627", "24704627", "f:3: columns 18 to 25"},
		{"0006703", "O006703", "f:3: columns 27 to 33"},
		{"0006703", "       ", "f:3: columns 27 to 33"},
		{"-11606-4", "-11606 x", "f:2: columns 54 to 61"},
		{"24366.5", "24367.5", "f:2: columns 19 to 32"},
		{"1 A0001", "1 I0001", "f:2: columns 3 to 7"},
		{"2 A0001", "2 A0010", "f:3: line 2 is of object 100010"},
		{"  51.6416", " 51.6416", "f:3: column"},
		{"15.50125391  563", "15.5", "f:3: the line has 57 characters"},
		{"\n1 A", "\n2 A", "f:2: this line 2 has no line 1"},
	} {
		_, err := convertSets(strings.Replace(sampleTLE, c.good, c.bad, 1), "csv", ReadOptions{NoChecksum: true})
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%q for %q: got %v, want %s", c.bad, c.good, err, c.want)
		}
	}
}

func TestTLERoundsAtTheEdges(t *testing.T) {
	const rows = "epoch,object_id,mean_motion,eccentricity,inclination,raan,arg_perigee,mean_anomaly,bstar," +
		"mean_motion_dot,revolution_number\n" +
		"2023-12-31T23:59:59.9999Z,339999,1,0.00000004,180,359.99996,-90,0.00001,0.000999996,1.5,123456\n"
	got, err := convertSets(rows, "tle", ReadOptions{})
	for _, want := range []string{
		"1 Z9999U          24001.00000000  .99999999  00000+0  10000-2 0    0",
		"2 Z9999 180.0000   0.0000 0000000 270.0000   0.0000  1.0000000023456",
	} {
		if err != nil || !strings.Contains(got, want) {
			t.Errorf("got\n%swant\n%s\nerror %v", got, want, err)
		}
	}
}

func TestLiveSetsMayComeAByteAtATime(t *testing.T) {
	for _, format := range []string{"tle", "omm", "omm-xml", "omm-json", "omm-csv"} {
		text, err := convertSets("# a comment\n"+sampleTLE, format, ReadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		reader, err := NewReader(iotest.OneByteReader(strings.NewReader(text)), Origin{Live: true})
		if err != nil || reader.Schema().Index("raan") < 0 {
			t.Errorf("%s is not recognised, error %v", format, err)
		}
	}
}

// fuzzSets holds that whatever is written reads back, and is then written the same.
func fuzzSets(f *testing.F, format string) {
	seed, err := convertSets(sampleTLE, format, ReadOptions{})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, text string) {
		first, err := convertSets(text, format, ReadOptions{NoChecksum: true})
		if err != nil || len(first) < len(sampleTLE)-len("STATION\n") {
			return
		}
		if second, err := convertSets(first, format, ReadOptions{}); err != nil || second != first {
			t.Errorf("wrote\n%s\nand from that\n%s\nerror %v", first, second, err)
		}
	})
}

func FuzzTLE(f *testing.F)     { fuzzSets(f, "tle") }
func FuzzOMMKVN(f *testing.F)  { fuzzSets(f, "omm") }
func FuzzOMMXML(f *testing.F)  { fuzzSets(f, "omm-xml") }
func FuzzOMMCSV(f *testing.F)  { fuzzSets(f, "omm-csv") }
func FuzzOMMJSON(f *testing.F) { fuzzSets(f, "omm-json") }

// The exponent takes the place of the sign, of a digit or of the blank before, or it widens the line.
func TestBStarMayHaveAnExponentOfTwoDigits(t *testing.T) {
	for field, want := range map[string]string{
		" 87000-10": "8.7e-11", " -8700-10": "-8.7e-11", "  8700-12": "8.7e-13",
		"-87000-10": "-8.7e-11", " -87000-10": "-8.7e-11", "  87000-10": "8.7e-11",
	} {
		first := "1 A0001U 24001AB  24366.50000000 -.00000123 -12345-6" + field + " 0  999"
		sum := strings.Count(first, "-")
		for digit := range 10 {
			sum += digit * strings.Count(first, strconv.Itoa(digit))
		}
		_, second, _ := strings.Cut(sampleTLE, "\n2 ")
		text := first + strconv.Itoa(sum%10) + "\n2 " + second
		written, _ := convertSets(text, "tle", ReadOptions{})
		for _, text := range []string{text, written} {
			got, err := convertSets(text, "csv", ReadOptions{})
			if err != nil || !strings.Contains(got, ",325.0288,"+want+",") {
				t.Errorf("%q gives %s, error %v", field, got, err)
			}
		}
	}
}
