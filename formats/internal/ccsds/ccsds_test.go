package ccsds

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

func events(text string) (string, error) {
	next, _ := newEvents(bufio.NewReader(strings.NewReader(text)), codec.Origin{Name: "f"})
	var all []string
	for {
		e, err := next()
		if errors.Is(err, io.EOF) {
			return strings.Join(all, " "), nil
		} else if err != nil {
			return "", err
		}
		all = append(all, fmt.Sprintf("%c(%s|%s|%s)", " MBEFDC"[e.Kind], e.Name, e.Value, e.Unit))
	}
}

func sample(t testing.TB, syntax Syntax) string {
	var text strings.Builder
	w := NewWriter(&text, syntax, "OEM", "2.0", codec.WriteOptions{})
	for range syntax + 1 {
		if err := w.BeginMessage("", "today"); err != nil {
			t.Fatal(err)
		}
		w.End()
		w.Comment("a = b")
		w.Begin("metadata", "META")
		w.Field("OBJECT_NAME", "9 [P]", "")
		w.Text("OBJECT_ID", "<a>\nX = 1")
		w.Field("USER_DEFINED_K", "", "")
		w.End()
		w.Field("X", "1.5", "km")
		if err := w.EndMessage(); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestBothSyntaxesGiveTheSameEvents(t *testing.T) {
	const one = "C(|a = b|) B(metadata||) F(OBJECT_NAME|9 [P]|) F(OBJECT_ID|<a> X = 1|) " +
		"F(USER_DEFINED_K||) E(metadata||) F(X|1.5|km)"
	const header = "F(CREATION_DATE|today|) F(ORIGINATOR|orbpipe|) "
	const inXML = "M(OEM|2.0|) B(header||) " + header + "E(header||) " + one
	for syntax, want := range map[Syntax]string{KVN: "M(OEM|2.0|) " + header + one, XML: inXML + " " + inXML} {
		text := sample(t, syntax)
		for _, saved := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
			if got, err := events(saved); err != nil || got != want || Sniff([]byte(saved)) != "OEM" {
				t.Errorf("%s\ngives %s, error %v", saved, got, err)
			}
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"META_START\nA = 1\n":                    "f:2: the file ends before META_STOP",
		"META_START\nDATA_START\n":               "f:2: DATA_START comes before META_STOP",
		"\nDATA_STOP\n":                          "f:2: DATA_STOP has no DATA_START",
		"DATA_START\nCCSDS_TDM_VERS = 2\n":       "f:2: a new message starts",
		"a b = 1":                                `f:1: "a b" is not a keyword`,
		strings.Repeat("x", 2*longestItem):       "f:1: the line is longer",
		"<tdm>\n<X>1":                            "f:2: bad XML",
		"<tdm><X>&big;</X></tdm>":                "f:1: bad XML",
		"<tdm>\n<X><Y/></X></tdm>":               "f:2: X holds the element <Y>",
		"<tdm><x>1</x></tdm>":                    `f:1: the text "1" belongs to no keyword`,
		strings.Repeat("<a>", 1000):              "f:1: XML elements are nested",
		"<X>" + strings.Repeat("1", longestItem): "f:1: an XML element is longer",
	} {
		if _, err := events(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

// The dates follow from the definitions of the scales, with TAI 32 s ahead of UTC.
func TestTimeSystems(t *testing.T) {
	want, _ := pipe.Date(2004, 5, 14, 16, 43, 0, 0)
	for name, text := range map[string]string{
		"UTC": "2004-135T16:43:00Z", "TAI": "2004-05-14T16:43:32", "GPS": "2004-05-14 16:43:13",
		"TT": "2004-05-14T16:44:04.184", "TDB": "2004-05-14T16:44:04.18526", "TCG": "2004-05-14T16:44:04.785888",
	} {
		system, _ := ParseTimeSystem(name)
		if got, err := system.Parse(text); err != nil || got.Sub(want).Abs().Microseconds() > 20 {
			t.Errorf("%s %s: got %v, error %v", text, name, got, err)
		}
	}
	for _, text := range []string{"2005-366T00:00:00", "2005-000T00:00:00", "2016-12-31T23:59:60", ""} {
		if got, err := TAI.Parse(text); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(sample(f, KVN))
	f.Add(sample(f, XML))
	f.Fuzz(func(t *testing.T, text string) {
		var fault *pipe.DataError
		if _, err := events(text); err != nil && !errors.As(err, &fault) {
			t.Errorf("%v names no place", err)
		}
	})
}
