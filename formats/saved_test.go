package formats_test

import (
	"bytes"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"orbpipe/formats"
)

// reading is an input, the flags that it is read with, and the CSV that it gives or a part of the refusal.
type reading struct{ name, input, flags, want string }

func checkReadings(t *testing.T, readings []reading) {
	t.Helper()
	for _, r := range readings {
		got, err := readTable(strings.NewReader(r.input), formats.Origin{Options: flags(r.flags)})
		switch refusal := !strings.HasSuffix(r.want, "\n"); {
		case refusal && (err == nil || !strings.Contains(err.Error(), r.want)):
			t.Errorf("%s: got the error %v, want %q", r.name, err, r.want)
		case !refusal && err != nil:
			t.Errorf("%s: %v", r.name, err)
		case !refusal && got.String() != r.want:
			t.Errorf("%s: got\n%swant\n%s", r.name, got, r.want)
		}
	}
}

const (
	head  = "time,station,range,azimuth,elevation\n"
	body  = "2013-11-22T09:23:58.000Z,Évora,3089.5,20.25,-1.5\n2013-11-22T09:23:59.000Z,Évora,3082.25,20.5,1.75\n"
	clean = head + body
)

func replaced(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func encoded(e encoding.Encoding) string {
	text, _ := e.NewEncoder().String(clean) // each has É
	return text
}

// savedForms all hold the clean table.
func savedForms() map[string]string {
	const aligned = "2013-11-22 09:23:58  Évora     3089.5    20.25       -1.5\n" +
		"2013-11-22 09:23:59  Évora    3082.25     20.5       1.75\n"
	return map[string]string{
		"clean":            clean,
		"BOM and CRLF":     "\ufeff" + replaced("\n", "\r\n"),
		"doubled CR":       replaced("\n", "\r\r\n"),
		"old Mac":          replaced("\n", "\r"),
		"no last line end": strings.TrimSuffix(clean, "\n"),
		"DOS end mark":     clean + "\x1a",
		"UTF-16":           encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16, big":      encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"UTF-32":           encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)),
		"semicolons":       replaced(",", ";", ".", ","),
		"separator line":   "sep=;\n" + replaced(",", ";"),
		"tabs":             replaced(",", "\t", "T", " ", ".000Z", ""),
		"bars":             replaced(",", " | "),
		"single spaces":    replaced(",", " ", "T", " ", ".000Z", ""),
		"aligned":          "time                 station    range  azimuth  elevation\n" + aligned,
		"aligned, with a rule": "Time (UTC)           Station  Range [km]  Az [°]  El [°]\n" +
			"-------------------  -------  ---  ---  ---\n" + aligned,
		"quoted":                `"` + strings.TrimSuffix(replaced(",", `", "`, "\n", "\"\n\""), `"`),
		"quoted commas":         replaced("3089.5", `"3089,5"`, "20.25", `"20,25"`),
		"thousands":             replaced("3089.5", `"3,089.5"`, "3082.25", "3'082.25"),
		"thousands points":      replaced(",", ";", "3089.5", "3.089,5", "3082.25", "3\u00a0082,25", ".", ","),
		"padding":               replaced(",", " , "),
		"empty rows":            "\n" + replaced("\n", "\n,,,,\n \n\"\",\"\",\"\",\"\",\"\"\n"),
		"empty columns":         replaced("\n", ",,\n"),
		"trailing comma below":  head + strings.ReplaceAll(body, "\n", ",\n"),
		"title":                 "Envisat pass\n\n" + clean,
		"title with commas":     "Envisat, over Évora, 2013\nSite:,Évora\nObject:,27386\n" + clean,
		"title like a header":   "Range azimuth elevation\n" + clean,
		"title with a quote":    "The \"big dish\n" + clean,
		"padded title":          "Report,,,,\n,,,,\n" + clean,
		"comments":              "# one\n% two, three\n// four\n" + head + "# five\n" + body,
		"commented header":      "# made by savetxt\n# " + replaced(",", " "),
		"header of MATLAB":      "% " + replaced(",", " "),
		"percent before header": "%" + clean,
		"tabs that line up":     strings.Replace(replaced(",", "\t"), "\t", "\t\t\t", 1),
		"hash before header":    "#" + clean,
		"code fence":            "```csv\n" + clean + "```\n",
		"joined files":          head + strings.Replace(body, "\n", "\n\ufeff"+head, 1),
		"totals":                clean + "Total,,6171.75,40.75,0.25\n",
		"capitals":              strings.ToUpper(head) + body,
		"aliases":               "Timestamp,Site,SlantRange,AZ,El (deg)\n" + body,
		"name over two lines":   "time,station,\"Range\n[km]\",azimuth,elevation\n" + body,
		"metres":                replaced("range", "range_m", "3089.5", "3089500", "3082.25", "3.08225E6"),
		"row of units": replaced("elevation\n", "elevation\nUTC,,[m],deg,deg\n", "3089.5", "3089500",
			"3082.25", "3082250"),
		"full-width digits": replaced("3089.5", "３０８９．５"),
		"trailing minus":    replaced("-1.5", "1.5-"),
		"units in cells":    replaced("3089.5", "3089500 m", "20.25", "20.25°", "-1.5", "−1.5"),
		"JSON Lines": `{"UTC":"2013-11-22 09:23:58","station":"\u00c9vora","range_m":3089500,"az":20.25,"el":-1.5}` +
			"\n\n" +
			`{"el":1.75, "az":"20.5", "range_m":3082250, "station":"Évora", "UTC":"2013-11-22T09:23:59.000Z"}`,
		"JSON array": "[\n {\n  \"time\": 1385112238,\n  \"station\": \"Évora\", \"range\": 3089.5, \"azimuth\": " +
			"20.25, \"elevation\": -1.5\n },\n" +
			`{"time":1385112239,"station":"Évora","range":3082.25,"azimuth":20.5,"elevation":1.75}]`,
	}
}

// A pipe may bring its bytes one by one, so that no line can be seen before it is waited for.
func TestSavedFormsGiveTheCleanTable(t *testing.T) {
	for name, input := range savedForms() {
		checkReadings(t, []reading{{name, input, "", clean}})
		if name == "old Mac" || name == "title with a quote" || name == "title with commas" {
			continue // these show only beside the lines that follow
		}
		got, err := readTable(iotest.OneByteReader(strings.NewReader(input)), formats.Origin{Live: true})
		if err != nil || got.String() != clean {
			t.Errorf("%s, byte by byte: error %v, table\n%v", name, err, got)
		}
	}
}

func TestDates(t *testing.T) {
	const want = "time,azimuth,elevation\n2013-11-22T21:23:58.500Z,1,2\n"
	var readings []reading
	// The counts were worked out with Python's datetime.
	for _, typed := range []string{
		"2013-11-22 21:23:58.5", "2013-11-22t21:23:58.5z", "2013-11-22T22:23:58.5+01:00",
		"2013-11-23T02:53:58.5+0530", "2013-11-22 16:23:58.5 -0500 EST",
		"2013-11-22 21:23:58.5 UTC", "2013/11/22 21:23:58.5", "2013-326T21:23:58.5", "2013:326:21:23:58.5",
		"2013 326 21:23:58.5", "22.11.2013 21:23:58.5",
		"22/11/2013 21:23:58.5", "11/22/2013 9:23:58.5 PM", "22 Nov 2013 21:23:58.500", "22-NOV-2013 21:23:58.5",
		"Fri November 22 2013 21:23:58.5",
		"20131122T212358.5Z", "20131122212358.5", "56618.89164930556", "2456619.39164930556", "1385155438.5",
		"1385155438500", "1385155438500000000", "1.3851554385e9",
		"41600.89164930556 --time-format excel", "22/11/13 21:23:58.5 --time-format dmy",
		"13-11-22 21:23:58.5 --time-format ymd",
		"326.13 212358.5 --time-format %j.%y %H%M%S",
		"Nov.22.2013 09h23m58s500 pm --time-format %b.%d.%Y %Ihh%Mm%Ss%f %p",
		"2013-11-22T22:23:58.5 --unit time=+01:00", "2013-11-22T21:24:33.5 --unit time=TAI",
		"2013-11-22T21:24:14.5 --unit time=GPS",
	} {
		cell, flags, _ := strings.Cut(strings.Replace(typed, "hh", "h", 1), " --")
		readings = append(readings, reading{typed, "time,azimuth,elevation\n" + cell + ",1,2\n", "--" + flags, want})
	}
	checkReadings(t, append(readings, []reading{
		{"a zone in the header", "Time (UTC+1),az,el\n2013-11-22T22:23:58.5,1,2\n", "", want},
		{"a scale in the header", "time_tt,az,el\n2013-11-22T21:25:05.684,1,2\n", "", want},
		{"Julian date", "JD,az,el\n2456619.39164930556,1,2\n", "", want},
		{"Unix time under ts", "ts,az,el\n1385155438.5,1,2\n", "--time-format unix", want},
		{"an early MJD", "time_mjd,az,el\n49746.5,1,2\n", "", "time,azimuth,elevation\n1995-01-29T12:00:00.000Z,1,2\n"},
		{"leap second in a zone", "time\n2017-01-01T00:59:60+01:00\n", "", "time\n2016-12-31T23:59:60.000Z\n"},
		{"day and time apart", "Date,Time\n22.11.2013,9:23:58\n", "", "Date,time\n22.11.2013,2013-11-22T09:23:58.000Z\n"},
		{"day and time aligned", "Date  Time  n\n2013-11-22 09:23:58  1\n", "",
			"Date,time,n\n2013-11-22,2013-11-22T09:23:58.000Z,1\n"},
		{"seconds from the start", "time,az,el\n0.5,1,2\n", "", "time,azimuth,elevation\n0.5,1,2\n"},
		{"a column that says UTC", "time,tz,az,el\n2013-11-22T10:00:00,UTC,1,2\n", "",
			"time,tz,azimuth,elevation\n2013-11-22T10:00:00,UTC,1,2\n"},
		{"a later row shows the order", "time\n03/04/2013\n13/04/2013\n", "",
			"time\n2013-04-03T00:00:00.000Z\n2013-04-13T00:00:00.000Z\n"},
		{"a later row changes its form", "time\n2013-04-03T00:00:00\n2013-04-03 00:01\n", "",
			"time\n2013-04-03T00:00:00\n2013-04-03T00:01:00.000Z\n"},
		{"the month first", "time\n03/04/2013\n", "--time-format mdy", "time\n2013-03-04T00:00:00.000Z\n"},
		{"another column", "When,n\n22.11.2013,1\n", "--time when", "When,n\n2013-11-22T00:00:00.000Z,1\n"},
		{"no date", "time,n\nnoon,1\n2013-02-30 10:00,2\n", "", "time,n\nnoon,1\n2013-02-30 10:00,2\n"},
		{"a count of seconds", "time,n\n52000.5,1\n", "", "time,n\n52000.5,1\n"},

		{"day or month", "time\n03/04/2013 10:00\n", "",
			`f:2: column time: "03/04/2013 10:00" could have the day or the month first; give --time-format dmy`},
		{"short year", "time\n22/11/13\n", "", "which number is the year"},
		{"MJD or spreadsheet day", "time,az,el\n41600.89164,1,2\n", "", "give --time-format mjd"},
		{"seconds of the day", "time,az,el\n52000.1234,1,2\n52001.1234,1,2\n", "", "does not show what it counts"},
		{"local time", "Time (local),az,el\n2013-11-22 10:00,1,2\n", "", "--unit time=ZONE"},
		{"a zone in a column", "time,Time Zone,az,el\n2013-11-22 10:00,CET,1,2\n", "",
			`"CET" is no zone or time scale that is known; give --unit time=ZONE`},
		{"against the pattern", "time\n22.11.2013\n", "--time-format %Y/%m/%d", "does not fit --time-format"},
		{"half a pattern", "time\n", "--time-format %H:%M", "needs a year"},
		{"no format", "time\n", "--time-format julian", "is not one of"},
	}...))
}

func TestNamesUnitsAndNumbers(t *testing.T) {
	const seen, site, state = "range,azimuth,elevation\n", "station,latitude,longitude,height_m\n", "x,y,z,vx,vy,vz\n"
	checkReadings(t, []reading{
		{"radians", "r,az_rad,El [mrad]\n1,3.141592653589793,0\n", "", seen + "1,180,0\n"},
		{"exact metres", "Range [m],az,el\n3089121.918,1,2\n", "", seen + "3089.121918,1,2\n"},
		{"rates and areas", "az,el,range_rate_m_s,RCS (dBsm)\n1,2,-6438.45,20\n", "",
			"azimuth,elevation,range_rate,rcs\n1,2,-6.43845,100\n"},
		{"the standard name wins", "range_m,range,az,el,range_error\n1000,1,2,3,4\n", "",
			"range_m,range,azimuth,elevation,range_error\n1000,1,2,3,4\n"},
		{"missing numbers", seen + "1,2,3\nNaN,NA,null\n", "", seen + "1,2,3\n\"\",,\n"},
		{"a dash for a missing number", seen + "1,2,3\n4,-,6\n", "", seen + "1,2,3\n4,,6\n"},
		{"identifiers from pandas", ",norad,az,el\n0,27386.0,1,2\n1,,1,2\n", "",
			"column_1,object_id,azimuth,elevation\n0,27386,1,2\n1,,1,2\n"},
		{"a wild first range", seen + "999999,1,2\n900,1,2\n901,1,2\n", "", seen + "999999,1,2\n900,1,2\n901,1,2\n"},
		{"the Moon", seen + "384400,1,2\n", "", seen + "384400,1,2\n"},
		{"by flags", "Weite [m];a;b\n1500;1,5;2\n",
			"--column range=weite [m] --column azimuth=2 --column elevation=b", seen + "1.5,1.5,2\n"},
		{"metres by flag", seen + "3089500,1,2\n", "--unit range=m", seen + "3089.5,1,2\n"},
		{"kilometres by flag", seen + "3089500,1,2\n", "--unit range=km", seen + "3089500,1,2\n"},
		{"no header", "1.5,2.5,3.5\n", "--column range=1 --column azimuth=2 --column elevation=3", seen +
			"1.5,2.5,3.5\n"},
		{"stations", "Name,Lat,Lon (deg W),Alt\nA,7°30'S,14.5,56\nB,21.5 N,158,0.3 km\n", "", site +
			"A,-7.5,-14.5,56\nB,21.5,-158,300\n"},
		{"sigmas", "site,lat,lon,height_km,range_sigma_m\nA,1,2,0.3,10\n", "",
			"station,latitude,longitude,height_m,sigma_range\nA,1,2,300,0.01\n"},
		{"a state", "X [m],Y [m],Z [m],X_DOT,Y_DOT,Z_DOT\n7e6,0,0,0,7500,0\n", "--unit velocity=m/s", state +
			"7000,0,0,0,7.5,0\n"},
		{"an unrelated table", "ID,r,el,Dist_m,lat\nNaN,\"1,5\",3,4,5\n", "", "ID,r,el,Dist_m,lat\nNaN,\"1,5\",3,4,5\n"},
		{"unrelated decimal commas", "a;b;c\n1,5;x,y;1,234\n", "", "a,b,c\n1.5,\"x,y\",1.234\n"},
		{"a comma by flag", "a;b\n1,234;2.345\n", "--decimal comma", "a,b\n1.234,2345\n"},
		{"a point by flag", "a;b\n1,234;2.345\n", "--decimal point", "a,b\n1234,2.345\n"},
		{"thousands that another cell shows", "r;az;el\n1.234;1;2\n1.234,5;1;2\n", "", seen + "1234,1,2\n1234.5,1,2\n"},

		{"bare metres", seen + "3089500,1,2\n", "",
			"f:2: column range: no unit is given, and 3089500 can only be metres; give --unit range=m"},
		{"bare m/s", "range_m,az,el,range_rate\n1,2,3,-6438\n", "", "--unit range_rate=m/s"},
		{"a state in metres", state + "7000000,0,0,0,7500,0\n", "", "--unit position=m"},
		{"a covariance in metres", "x_m,y_m,z_m,vx,vy,vz,cov_x_x\n7e6,0,0,0,7,0,25\n", "", "--unit covariance=m"},
		{"one angle in radians", "az_rad,el\n1,0.5\n", "", "--unit elevation=rad"},
		{"a bare height", "site,lat,lon,height\nA,1,2,0.293\n", "", "name the column height_km or height_m"},
		{"an unknown unit", "Range [furlong],az,el\n", "",
			`f:1: column "Range [furlong]": the unit "furlong" is not one of km, m, cm, mm, ft, nmi, mi, yd, Mm; ` +
				"give --unit range=UNIT"},
		{"two of a kind", "range_m,range_ft,az,el\n", "", "choose one with --column 'range=range_m'"},
		{"1,234", "a;b\n1,234;2\n", "",
			"f:2: column a: 1,234 could be 1.234 or 1234; give the decimal mark with --decimal"},
		{"1.234 among commas", "r;az;el\n1.234;1,5;2\n", "", "--decimal"},
		{"the wrong unit", seen, "--unit range=deg", "choose from km, m"},
		{"the wrong way round", "Weite,b\n", "--column Weite=range", "as in --column range=Weite"},
		{"a column that is not there", seen, "--column snr=power", `there is no column "power"`},
	})
}

func TestShapes(t *testing.T) {
	checkReadings(t, []reading{
		{"one column of words", "name\nISS (ZARYA)\nA 1\n", "", "name\nISS (ZARYA)\nA 1\n"},
		{"one column named in words", "object name\nISS\n", "", "object name\nISS\n"},
		{"a title above any table", "Prices\na,b\n1,2\n", "", "a,b\n1,2\n"},
		{"dates as names", "site,2019-01-01,2019-02-01\nA,1,2\n", "", "site,2019-01-01,2019-02-01\nA,1,2\n"},
		{"years as names", "2019,2020\n1,2\n", "", "2019,2020\n1,2\n"},
		{"aligned, with gaps", "name         n  note\nISS (ZARYA)  1\nX               a b\n", "",
			"name,n,note\nISS (ZARYA),1,\nX,,a b\n"},
		{"a spreadsheet's error", "a,b\n#N/A,1\n", "", "a,b\n\"#N/A\",1\n"},
		{"keys that come and go", "{\"a\":1}\n{\"b\":{\"c\": [1, 2]},\"a\":NaN}\n", "",
			"a,b\n1,\n,\"{\"\"c\"\":[1,2]}\"\n"},
		{"aligned rows that start like a TLE", "a  b  c\n1  1  56618.39164352  \n", "", "a,b,c\n1,1,56618.39164352\n"},
		{"a name like Parquet's mark", "PAR1,b\n1,2\n", "", "PAR1,b\n1,2\n"},

		{"a short row", "a,b,c\n1,2\nx,y,z\n1,2,3\n", "", "f:2: the row has 2 cells, but the header has 3"},
		{"two tables", "a,b\nx,y\n\nc,d,e\n1,2,3\n", "", "f:4: the row has 3 cells"},
		{"a long row", "a,b\n1,2\n1,5,2,5\n", "", "f:3: the row has 4 cells"},
		{"half a date", "time  a  b\n2013-11-22 09:23:58  1\n", "", "f:2: the row has"},
		{"an open quote", "a,b\n1,\"2\n3,4\n", "", "f:2: a quote is opened and never closed"},
		{"no header", "56618.5,3089.1,20.2\n", "", "f:1: there is no header"},
		{"a name twice", "a,a\n", "", `the column "a" twice`},
		{"half a workbook", "PK\x03\x04", "", "damaged or cut short"},
		{"not text", "\x7fELF\x02\x01\x01\x00\n", "", "not text"},
		{"a web page", "<!DOCTYPE html>\n", "", "XML or HTML"},
		{"damaged JSON", "{\"a\":1}\n{\"a\":1,\n{\"a\":2}\n", "", "f:2: the JSON ends where a key"},
		{"an array cut short", "[{\"a\":1},\n", "", "f:2: the JSON is cut short"},
		{"a key twice", `{"a":1,"a":2}`, "", `the key "a" twice`},
		{"a late key", strings.Repeat("{\"a\":1}\n", 300) + `{"b":2}`, "",
			"f:301: the key \"b\" is not in the first objects; announce it with --column 'b=b'"},
		{"too many columns", strings.Repeat("a,", 10_000) + "a\n", "", "more than the limit of 10000"},
		{"too long a line", "a\n" + strings.Repeat("x", 17<<20), "", "f:2: the line is longer than the limit"},
		{"too long an object", `{"a":"` + strings.Repeat("x", 17<<20), "", "longer than the limit"},
	})
}

// The largest length that Thrift can state is put at each place in turn.
func TestDamagedParquetTakesLittleMemory(t *testing.T) {
	saved, _ := tableOf([]string{"a", "b"}, [][]string{{"1", "x"}}).save("parquet")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for at := range saved {
		damaged := bytes.Clone(saved)
		copy(damaged[at:], "\xfe\xff\xff\xff\x07")
		_, err := readTable(bytes.NewReader(damaged), formats.Origin{})
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 200<<20 {
			t.Fatalf("damage at byte %d takes %d bytes, with the error %v", at, after.TotalAlloc-before.TotalAlloc, err)
		}
		before = after
	}
}

func TestFilesCutShortAreRefused(t *testing.T) {
	whole, _ := readTable(strings.NewReader(head+strings.Repeat(body, 50)), formats.Origin{})
	for _, format := range []string{"csv.gz", "jsonl.zst", "parquet", "json"} {
		saved, err := whole.save(format)
		if err != nil {
			t.Fatal(err)
		}
		for size := 5; size < len(saved)-1; size += 7 {
			_, err := readTable(bytes.NewReader(saved[:size]), formats.Origin{})
			if err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Fatalf("%s cut to %d of %d bytes: error %v", format, size, len(saved), err)
			}
		}
	}
}
