package formats_test

import (
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"orbpipe/formats"
)

const (
	seenHead = "time,range,azimuth,elevation\n"
	seenRow  = "2013-11-22T09:23:58.000Z,3089.5,20,1\n"
	seen     = seenHead + seenRow
	// In November 2013, GPS time was 16 s ahead of UTC and TAI 35 s.
	seenInGPS    = seenHead + "2013-11-22T09:24:14,3089.5,20,1\n"
	seenInMetres = seenHead + "2013-11-22T09:23:58.000Z,3089500,20,1\n"
	state        = "epoch,x,y,z,vx,vy,vz\n2013-11-22T09:23:58.000Z,7000,0,0,0,7.5,0\n"
	stateInTEME  = "epoch,x,y,z,vx,vy,vz,frame\n2013-11-22T09:23:58.000Z,7000,0,0,0,7.5,0,TEME\n"
)

// under gives a reading for each note above one table.
func under(table, want string, notes ...string) (readings []reading) {
	for _, note := range notes {
		readings = append(readings, reading{note, note + "\n" + table, "", want})
	}
	return readings
}

func TestNotesOnTimeAreUsedOrRefused(t *testing.T) {
	checkReadings(t, under(seenInGPS, seen, "# time system: GPS", "# TIME_SYSTEM = GPS", "#timescale=gpst", "Time scale:,GPS,,",
		"# All times are in GPS time.", "% epochs in GPS", "# time [GPS], range [km]", "# Times (GPST)", "# time: GPS",
		"# station: TIRA; time system: GPS; operator: FHR", "Envisat\n\n# time reference: GPS", `# {"time_system": "GPS"}`))
	checkReadings(t, under(seenHead+"2013-11-22T10:23:58,3089.5,20,1\n", seen,
		"# timezone: UTC+1", "# times are UTC +01:00", "# utc_offset = +01:00", "# Time zone: GMT+1"))
	checkReadings(t, under(seenInGPS, "--unit time=ZONE", "# time system: UT1", "# times are local", "# Timezone: Europe/Berlin",
		"# all times CET", "# Envisat pass, GPS time", "# TAI", "# time system: GPS\n# time scale: TAI", "# time system: BeiDou",
		"# start 2013-11-22 09:24:14 GPS", "# times UTC - 5", "# Zeitsystem: GPS", "# clock: GPS",
		"# time format: ISO 8601, GPS", "# epochs in Terrestrial Time", "# times are 1 hour ahead of UTC"))
	checkReadings(t, under(seenInGPS, seenInGPS, "# time system: UTC", "# orbit of GPS BIIR-2", "# created 2024-01-01 10:00 CET",
		"# TAI-UTC = 35 s", "# Start time: 2013-11-22 09:24:14", "# times converted from GPS to UTC", "# Smith et al. 2013",
		"# time step: 10 s", "# local copy", "# time est. by a fit", "# Time system: Coordinated Universal Time"))
	beside := func(column, cell string) string {
		return "time,range,azimuth,elevation," + column + "\n2013-11-22T09:24:14,3089.5,20,1," + cell + "\n"
	}
	named := func(name string) string { return strings.Replace(seenInGPS, "time", name, 1) }
	checkReadings(t, []reading{
		{"a column", beside("time_system", "GPS"), "", seen},
		{"another column", beside("Time Ref", "GPST"), "", seen},
		{"a column that changes", beside("timescale", "UTC") + "2013-11-22T09:24:15,1,2,3,TAI\n", "", "f:3: column timescale: says TAI"},
		{"a column of offsets", beside("utc_offset", "1"), "", "--unit time=ZONE"},
		{"a column of another scale", beside("scale", "-3"), "", beside("scale", "-3")},
		{"the scale first", named("gps_time"), "", seen},
		{"the scale alone", named("GPST"), "", seen},
		{"the scale in brackets", named("Time (GPS time)"), "", seen},
		{"a local name", named("local_time"), "", "--unit time=ZONE"},
		{"an offset in the name", "Time UTC+1,range,az,el\n2013-11-22T10:23:58,3089.5,20,1\n", "", seen},
		{"an MJD", "# time system: TAI\nmjd,range,az,el\n56618.392048611111,3089.5,20,1\n", "", seen},
		{"an MJD's name", "mjd_tai,range,az,el\n56618.392048611111,3089.5,20,1\n", "", seen},
		{"a header against a comment", "# time system: GPS\n" + named("time_tai"), "", `line 1 says GPS, but column "time_tai" says tai`},
		{"a flag against both", "# time system: TT\n" + named("time_tai"), "--unit time=GPS", seen},
		{"a zone in the cells", "# timezone: Europe/Berlin\n" + seen, "", seen},
		{"below the header", strings.Replace(seenInGPS, "\n", "\n# time system: GPS\n", 1), "", seen},
		{"below the rows", seenInGPS + "# time system: GPS\n", "", "f:3: line 3 says GPS, but the rows above were read otherwise"},
		{"said again", "# time system: GPS\n" + seenInGPS + "# time system: GPS\n", "", seen},
		{"any table", "# times in TAI\ntime,n\n2013-11-22T09:24:33,1\n", "", "time,n\n2013-11-22T09:23:58.000Z,1\n"},
		{"no time scale", "# time scale: hourly\ntime,n\n2013-11-22T09:00:00,1\n", "", "time,n\n2013-11-22T09:00:00,1\n"},
		{"a chosen column", "When (GPS),n\n2013-11-22T09:24:14,1\n", "--time when (gps)", "When (GPS),n\n2013-11-22T09:23:58.000Z,1\n"},
		{"the flag on an epoch", strings.Replace(state, "09:23:58.000Z", "10:23:58", 1), "--unit time=+01:00", state},
		{"GPS seconds", "gps_time,range,az,el\n1069147454,3089.5,20,1\n", "--time-format gps", seen},
		{"GPS or Unix seconds", "gps_time,range,az,el\n1069147454,3089.5,20,1\n", "", "does not show what it counts"},
		{"milliseconds", "ts [ms],az,el\n1500,1,2\n", "", "ts,azimuth,elevation\n1.5,1,2\n"},
	})
}

func TestNotesOnUnitsAreUsedOrRefused(t *testing.T) {
	checkReadings(t, under(seenInMetres, seen, "# units: m, deg", "# range in metres", "# RANGE_UNITS = m", "# Range [m], Az [deg]",
		"# all distances in meters", "# units: range m, angles degrees", "Envisat (range in m)", "# slant range: m",
		"# - {name: range, unit: m, datatype: float64}", "# UTC, m, deg, deg", "# units: km\n# range in m"))
	checkReadings(t, under(seenHead+"2013-11-22T09:23:58.000Z,1,3.141592653589793,0\n", seenHead+"2013-11-22T09:23:58.000Z,1,180,0\n",
		"# angles in radians", "# az/el in rad", "# azimuth and elevation are given in radians", "# units: km, rad"))
	checkReadings(t, under(seen, seen, "# range resolution: 15 m", "# max range 4000 km", "# site height 293 m", "# dish of 34 metres",
		"# wavelength in m", "# Range [m]: 3089500", "# range bias in m", "# range in km", "# elevation mask 5 deg", "# site elevation in m",
		"Rad Lab export", "# radar unit M"))
	checkReadings(t, under(seen, "--unit", "# range unit: furlongs", "# angles in mils", "# range as the radar gives it, in metres",
		"# range in m\n# range in km", "# units: SI"))
	checkReadings(t, under(seen, "true north", "# azimuth is measured from south"))
	checkReadings(t, []reading{
		{"megametres", "time,Range [Mm],az,el\n2013-11-22T09:23:58.000Z,3.0895,20,1\n", "", seen},
		{"millimetres", "time,RANGE_MM,az,el\n2013-11-22T09:23:58.000Z,3089500000,20,1\n", "", seen},
		{"either", "Range Mm,az,el\n", "", `"mm or Mm"`},
		{"megametres a second", "az,el,rr [Mm/s]\n", "", `"Mm/s" is not one of`},
		{"minutes of arc", "time,range,az ['],el [']\n2013-11-22T09:23:58.000Z,3089.5,1200,60\n", "", seen},
		{"a column", "time,range,range_unit,az,el\n2013-11-22T09:23:58.000Z,3089500,m,20,1\n", "", seen},
		{"a column that changes", "range,unit,az,el\n1,km,20,1\n1000,m,20,1\n", "", "f:3: column unit: says m"},
		{"a column of another meaning", "range,unit,azimuth,elevation\n1,2nd wing,2,3\n", "", "range,unit,azimuth,elevation\n1,2nd wing,2,3\n"},
		{"a comment as the row of units", strings.Replace(seenInMetres, "\n", "\n#UTC,m,deg,deg\n", 1), "", seen},
		{"a header beside a general note", "# units: m\n" + strings.Replace(seen, "range", "range_km", 1), "", seen},
		{"a header against a note", "# range in m\n" + strings.Replace(seen, "range", "range_km", 1), "", "line 1 says m, but"},
		{"a state", "# positions in m, velocities in metres per second\n" + strings.NewReplacer("7000", "7e6", "7.5", "7500").Replace(state), "", state},
		{"thousands beside points", "range,az,el\n\"3,089\",20.25,1\n", "", "range,azimuth,elevation\n3089,20.25,1\n"},
		{"no thousands of degrees", "range,az,el\n3089.25,\"20,250\",1\n", "", "--decimal"},
	})
}

func TestFramesAreUsedOrRefused(t *testing.T) {
	checkReadings(t, under(state, stateInTEME, "# frame: TEME", "# REF_FRAME = TEME", "# TEME state vectors", "# states in TEME",
		"Envisat (TEME)", "# Coordinate system: ECI (TEME)", "# converted from GCRF\n# reference frame is teme"))
	checkReadings(t, under(state, state, "# frame: GCRF", "# seconds since J2000", "# converted from TEME to GCRF", "# mod by hand",
		"# control centre: ESOC"))
	checkReadings(t, under(state, "--unit frame=NAME", "# ECI", "# frame: ECI", "Fixed Position & Velocity\n",
		"# station coordinates in ITRF2014", "# frame: TEME\n# frame: ITRF"))
	checkReadings(t, under(state, "only orbits about the Earth", "# center: Moon"))
	checkReadings(t, []reading{
		{"a column", strings.Replace(stateInTEME, "frame", "frame_name", 1), "", stateInTEME},
		{"a column of any name", strings.Replace(stateInTEME, "frame", "axes", 1), "", stateInTEME},
		{"names", strings.Replace(state, "x,y,z,vx", `x_teme,"Y (km, TEME)",teme_z_km,vx [TEME]`, 1), "", stateInTEME},
		{"a flag", "# ECI\n" + state, "--unit frame=teme", stateInTEME},
		{"empty cells", "# frame: TEME\n" + strings.Replace(stateInTEME, ",TEME", ",", 1), "", stateInTEME},
		{"a column against a note", "# frame: ITRF\n" + stateInTEME, "", "line 1 says ITRF, but"},
		{"a frame that commands refuse", "# true of date\n" + state, "", strings.Replace(stateInTEME, "TEME", "TOD", 1)},
		{"a covariance", "x,y,z,vx,vy,vz,cov_x_x,cov_frame\n1,2,3,4,5,6,7,RTN\n", "", "the covariance is in RTN"},
	})
}

func TestDatesInSeveralColumns(t *testing.T) {
	for _, c := range [][2]string{
		{"year,month,day,hour,minute,second", "2013,11,22,9,23,58.5"},
		{"YY,MM,DD,hh,mm,ss,ms", "13,11,22,09,23,58,500"},
		{"year,month,day,time", "2013,Nov,22,09:23:58.5"},
		{"year,doy,sod", "2013,326,33838.5"},
		{"year,doy,hour", "2013.0,326.0,9.399583333333334"},
		{"date,sod", "2013-11-22,33838.5"},
		{"date,sod [ms]", "20131122,33838500"},
		{"date,hour,min,sec", "22.11.2013 00:00:00,9,23,58.5"},
		{"year,doy,hh,mm,ss", "2013,326,9,23,58.5"},
		{"jd,fr", "2456618.5,0.3916493055555556"},
		{"date,clock", "2013-11-22,09:23:58.5"},
		{"date,time", "2013-11-22T00:00:00Z,09:23:58.5"},
		{"date,Time (hhmmss)", "20131122,92358.5"},
		{"Date (GPS),Time", "2013-11-22,09:24:14.5"},
		{"date,gps_time", "2013-11-22,09:24:14.5"},
		{"mjd,sod", "56618,33838.5"},
		{"mjd,time", "56618,09:23:58.5"},
		{"time,millisecond", "2013-11-22T09:23:58Z,500"},
		{"time,sec", "2013-11-22 09:23,58.5"},
		{"gps_week,tow", "1767,465854.5"},
	} {
		input := c[0] + ",az,el\n" + c[1] + ",1,2\n"
		for _, pass := range []string{"as saved", "read again"} {
			got, err := readTable(strings.NewReader(input), formats.Origin{})
			if err != nil || got.rows.Len() != 1 || got.rows.Stamp(0).Time.String() != "2013-11-22T09:23:58.500Z" {
				t.Errorf("%s, %s: error %v, table\n%v", c[0], pass, err, got)
				break
			}
			input = got.String()
		}
	}
	checkReadings(t, []reading{
		{"the end of a day", "time\n2013-12-31T24:00:00Z\n31.12.2016 24:00\n", "", "time\n2014-01-01T00:00:00.000Z\n2017-01-01T00:00:00.000Z\n"},
		{"past the end", "time\n2013-12-31T24:00:01\n", "--time-format iso", "no such time of day"},
		{"a leap second", "date,sod,az,el\n2016-12-31,86400.5,1,2\n", "", "time,sod,azimuth,elevation\n2016-12-31T23:59:60.500Z,86400.5,1,2\n"},
		{"an epoch", "year,doy,sod,x,y,z,vx,vy,vz\n2013,1,1,1,2,3,4,5,6\n", "",
			"year,doy,sod,x,y,z,vx,vy,vz,epoch\n2013,1,1,1,2,3,4,5,6,2013-01-01T00:00:01.000Z\n"},
		{"a missing part", "date,hour,minute,az,el\n2013-11-22,9,,1,2\n", "", `column "minute" has ""`},
		{"an unknown part", "date,hour,mnt,sec,az,el\n2013-11-22,9,5,1,1,2\n", "", "must be named hour, minute and second"},
		{"too many minutes", "date,hour,minute,az,el\n2013-11-22,9,75,1,2\n", "", `column "minute" has "75"`},
		{"a short row", "year,doy,az,el\n2013,1,1,2\n2013,1,1,2,3\n", "", "f:3: the row has 5 cells, but the header has 4"},
		{"a packed day of the year", "time,az,el\n2013326092358,1,2\n", "", "'%Y%j%H%M%S'"},
		{"any other table", "year,month,day,n\n2013,11,22,1\n", "", "year,month,day,n\n2013,11,22,1\n"},
	})
}

func TestAnglesInParts(t *testing.T) {
	const head, want = "station,latitude,longitude,height_m\n", "station,latitude,longitude,height_m\nA,-0.5125,-7.25,293\n"
	var readings []reading
	for _, input := range []string{
		head + "A,0 30 45 S,7 15 00.0 W,293\n", head + "A,S 0 30.75,W7°15',293\n", head + "A,-0d30m45s,7-15-00W,293\n",
		head + "A,S 0.5125,-7 15,293\n", "station,Lat (DMS),Lon (deg W),height_m\nA,0° 30′ 45″ S,7:15:00,293\n",
		"station,lat_deg,lat_min,lat_sec,lon_deg,lon_min,lon_sec,height_m\nA,-0,30,45,-7,15,0,293\n",
		"station,lat_d,lat_m,lat_s,lat_dir,lon_d,lon_m,lon_s,lon_dir,height_m\nA,0,30,45,S,7,15,0,West,293\n",
		"station,Lat (°),Lat ('),Lon (°),Lon ('),height_m\nA,0,-30.75,-7,-15,293\n",
		"station,lat,N/S,lon,E/W,height_m\nA,0.5125,S,7.25,W,293\n",
		"station,Latitude,,,Longitude,,,height_m\n,deg,min,sec,deg,min,sec,m\nA,-0,30,45,-7,15,0,293\n",
		"# longitude: west positive\n" + head + "A,-0.5125,7.25,293\n", "# datum: WGS 84\n" + want,
	} {
		readings = append(readings, reading{input, input, "", want})
	}
	checkReadings(t, append(readings, []reading{
		{"nameless parts", "station,lat,,lon,,height_m\nA,50,36,7,7,293\n", "", "the next has no name"},
		{"two signs", "station,lat,ns,lon,height_m\nA,-1.5,N,7,293\n", "", "its sign is not that of column ns"},
		{"too many minutes", "station,lat,lat_min,lon,height_m\nA,1,75,7,293\n", "", "is no part of 1 degrees"},
		{"packed", "station,Lat (DMS),lon,height_m\nA,50.3659,7,293\n", "", "apart"},
		{"the least elevation", "az,el,el_min\n1,20,5\n", "", "azimuth,elevation,el_min\n1,20,5\n"},
		{"two heights", "site,lat,lon,hae,elevation\nA,1,2,293,246\n", "", "station,latitude,longitude,height_m,elevation\nA,1,2,293,246\n"},
		{"sea level", "# heights above mean sea level\n" + want, "", "above sea level"},
		{"another datum", "site,lat,lon,alt,datum\nA,1,2,293,NAD27\n", "", "must be in WGS-84"},
	}...))
}

func TestJoinedFiles(t *testing.T) {
	const turned = "elevation,azimuth,Range [m],UTC\n1,20,3089500,2013-11-22 09:23:58\n"
	spaced := func(table string) string { return "# " + strings.ReplaceAll(table, ",", " ") }
	readings := []reading{
		{"another order", seen + turned + seen, "", seen + seenRow + seenRow},
		{"another separator", seen + strings.ReplaceAll(turned, ",", ";"), "", seen + seenRow},
		{"its own comment", seen + "# time system: GPS\n" + seenInGPS, "", seen + seenRow},
		{"its own units", seen + strings.Replace(seenInMetres, "\n", "\nUTC,m,deg,deg\n", 1), "", seen + seenRow},
		{"an empty first", seenHead + turned, "", seen},
		{"commented headers", spaced(seen) + spaced("range_m,time,az,el\n3089500,2013-11-22T09:23:58.000Z,20,1\n"), "", seen + seenRow},
		{"fewer columns", seen + "time,el,az\n2013-11-22T09:23:58.000Z,1,20\n", "", seen + "2013-11-22T09:23:58.000Z,,20,1\n"},
		{"any table", "a,b\n1,2\nb,a\n4,3\n", "", "a,b\n1,2\n3,4\n"},
		{"texts", "name,land\nISS,none\nLand,Name\nFR,Spot\n", "", "name,land\nISS,none\nSpot,FR\n"},
		{"years", "site,2019,2020\nA,1,2\nsite,2020,2019\nB,4,3\n", "", "site,2019,2020\nA,1,2\nB,3,4\n"},
		{"one column of numbers", "n\n1\nn\n2\n", "", "n\n1\n2\n"},
		{"a name as a text", "name\nISS\nname\n", "", "name\nISS\nname\n"},
		{"keys and values", "name,value\nmass,12\nname,ISS\n", "", "name,value\nmass,12\nname,ISS\n"},
		{"a name among texts", "a,b\nx,y\na,z\n", "", "a,b\nx,y\na,z\n"},
		{"what the first has shown", "time,n\n13/04/2013,1\ntime,n\n03/04/2013,2\n", "",
			"time,n\n2013-04-13T00:00:00.000Z,1\n2013-04-03T00:00:00.000Z,2\n"},
		{"more columns", seen + "time,range,az,el,snr\n", "", `f:3: another table starts here, and its column "snr" is not in the first`},
		{"a comment that may hold on", "# time system: GPS\n" + seenInGPS + seenInGPS, "", "f:4: this header lacks the comments"},

		{"ids", "id,n\n#1,5\n# a remark, with a comma\n#2b,6\nx,7\n", "", "id,n\n\"#1\",5\n\"#2b\",6\nx,7\n"},
		{"a row that is commented out", seenHead + "#" + seenRow + seenRow, "", seen},
		{"a station that is commented out", "id,n\n#A,5\nB,6\n", "", "id,n\nB,6\n"},
	}
	checkReadings(t, readings)
	for _, r := range readings {
		got, err := readTable(iotest.OneByteReader(strings.NewReader(r.input)), formats.Origin{Live: true})
		if strings.HasSuffix(r.want, "\n") && (err != nil || got.String() != r.want) {
			t.Errorf("%s, byte by byte: error %v, table\n%v", r.name, err, got)
		}
	}
	long := strings.Repeat(seenRow, 3000)
	checkReadings(t, []reading{
		{"titles", "Monday\n\n" + seen + "Tuesday, range in m\n\n" + seenInMetres, "", seen + seenRow},
		{"a cut row before a title", "Monday\n" + seen + "TIRA,20\nTuesday\n" + seen, "", "f:4: the row has 2 cells"},
		{"totals in a margin", ",time,az,el\n,2013-11-22T09:23:58Z,1,2\n,Total,1,2\n", "",
			"column_1,time,azimuth,elevation\n,2013-11-22T09:23:58Z,1,2\n"},
		{"long parts", seen + long + turned + seenHead + long, "", seen + long + seenRow + long},
		{"only ids", "colour,n\n#ff0000,1\n#a0a0a0,2\n", "", "colour,n\n\"#ff0000\",1\n\"#a0a0a0\",2\n"},
		{"ids under a title", "Passes\ntrack;az;el\n#1;1,5;2\n", "", "tracklet_id,azimuth,elevation\n\"#1\",1.5,2\n"},
	})
}

// heapWatcher notes the memory in use when the input ends.
type heapWatcher struct{ bytes uint64 }

func (w *heapWatcher) Read([]byte) (int, error) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	w.bytes = stats.HeapAlloc
	return 0, io.EOF
}

func TestCommentsAboveAHeaderAreNotKept(t *testing.T) {
	var before, after heapWatcher
	comments := strings.Repeat("# "+strings.Repeat("-", 1000)+"\n", 100)
	parts := []io.Reader{&before, strings.NewReader("# time system: GPS\n")}
	for range 100 {
		parts = append(parts, strings.NewReader(comments))
	}
	got, err := readTable(io.MultiReader(append(parts, &after, strings.NewReader(seenInGPS))...), formats.Origin{})
	if err != nil || got.String() != seen || after.bytes > before.bytes+2<<20 {
		t.Errorf("10 MB of comments take the heap from %d to %d bytes; error %v, table\n%v", before.bytes, after.bytes, err, got)
	}
}
