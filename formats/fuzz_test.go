package formats_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// checkAnyInput holds that a reader names the place of what it refuses, and that what it gives can be written.
func checkAnyInput(t *testing.T, input []byte, typed string, live bool) {
	skip := func([]byte, *pipe.DataError) error { return nil }
	got, err := readTable(bytes.NewReader(input), formats.Origin{Live: live, Options: flags(typed), Reject: skip})
	if err != nil {
		if !errors.Is(err, io.EOF) && !errors.As(err, new(*pipe.DataError)) &&
			!errors.As(err, new(*pipe.UsageError)) && !strings.Contains(err.Error(), "earlier command") {
			t.Fatalf("the error names no place: %v", err)
		}
		return
	}
	for _, format := range []string{"csv", "jsonl", "table", "spreadsheet"} {
		if _, err := got.save(format); err != nil {
			t.Fatal(err)
		}
	}
}

func fuzzFrom(f *testing.F, savedAs ...string) {
	whole, _ := readTable(strings.NewReader(clean), formats.Origin{})
	for _, format := range savedAs {
		saved, _ := whole.save(format)
		f.Add(saved, "", false)
	}
	f.Fuzz(checkAnyInput)
}

func FuzzCSV(f *testing.F) {
	for _, input := range savedForms() {
		f.Add([]byte(input), "", len(input)%2 == 0)
	}
	f.Add([]byte("name,lat,lon,h,t\nA,7°30'S,1 W,56 m,1385155438500\n#end a\n"), "--time t --time-format unix-ms", true)
	f.Add([]byte("a;b;op;op_time\n03/04/13 1:02 PM;1,234;+;5\n"),
		"--column time=a --column range=2 --unit range=m --time-format %d/%m/%y %I:%M %p", false)
	fuzzFrom(f, "table", "tsv", "spreadsheet")
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"a":{"b":["\"}"]},"c":NaN,"d":-1.5e3}`+"\n{}\n"), "--column e=e", true)
	fuzzFrom(f, "jsonl", "json")
}

func FuzzParquet(f *testing.F) {
	for _, name := range []string{"arrow-1", "arrow-2", "duck-2", "local"} {
		saved, err := os.ReadFile("../testdata/parquet/" + name + ".parquet")
		if err != nil {
			f.Fatal(err)
		}
		f.Add(saved, "", false)
	}
	fuzzFrom(f, "parquet")
}

func FuzzPacked(f *testing.F) { fuzzFrom(f, "csv.gz", "jsonl.zst") }

func FuzzNotes(f *testing.F) {
	f.Add("time system: GPS; range (m), az/el in radians per second. TEME states", "year,doy,sod,unit,az,el", "2013,1,2,m,3,4")
	f.Add("UTC + 1", "site,lat_deg,lat_min,ns,lon,h", "A,-0,3,S,1 2 3 W,40")
	f.Add("frame: ECI", "gps_week,tow,x_teme,y,z,vx,vy,vz", "1767,1,2,3,4,5,6,7")
	f.Fuzz(func(t *testing.T, note, header, row string) {
		part := "# " + note + "\n" + header + "\n" + row + "\n"
		checkAnyInput(t, []byte(part+part+"#"+row+"\n"+note), "", len(row)%2 == 0)
	})
}
