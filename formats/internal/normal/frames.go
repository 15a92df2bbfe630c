package normal

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"orbpipe/pipe"
)

// inertial stands for GCRF, EME2000, TEME and others alike, which are kilometres apart.
const inertial = "ECI"

// frameNames are those by which a file may name a frame. The commands refuse the frames that they cannot convert.
var frameNames = map[string]string{
	"gcrf": "GCRF", "gcrs": "GCRF", "icrf": "GCRF", "eme2000": "EME2000", "j2000": "EME2000", "j2k": "EME2000",
	"mj2000eq": "EME2000", "earthmj2000eq": "EME2000", "teme": "TEME", "trueequator": "TEME", "itrf": "ITRF",
	"itrs": "ITRF", "ecef": "ITRF", "ecf": "ITRF", "ecr": "ITRF", "earthfixed": "ITRF", "eci": inertial,
	"tod": "TOD", "trueofdate": "TOD", "mod": "MOD", "meanofdate": "MOD", "pef": "PEF", "efg": "EFG", "tirs": "TIRS",
	"cirs": "CIRS", "b1950": "B1950", "m50": "M50", "ecliptic": "ECLIPTIC", "eclipj2000": "ECLIPTIC",
	"rtn": "RTN", "rsw": "RTN", "ric": "RTN", "uvw": "RTN", "tnw": "TNW", "vnc": "VNC", "lvlh": "LVLH",
}

// localFrames move with the object, so only a covariance can be in one.
var localFrames = setOf("RTN TNW VNC LVLH")

// frameNamed takes a key in lower case, and gives nothing if it is no frame's.
func frameNamed(key string) string {
	if strings.HasPrefix(key, "itrf") {
		key = strings.TrimRight(key, "0123456789")
	}
	return frameNames[key]
}

func sameFrame(a, b string) bool {
	standard := func(name string) string { return cmp.Or(frameNamed(nameKey(name)), strings.ToUpper(name), "GCRF") }
	return standard(a) == standard(b)
}

var alphanumeric = regexp.MustCompile(`[A-Za-z0-9]+`)

// cutFrame takes the frame from a name such as x_teme or "X (km, J2000)".
func cutFrame(name string) (rest, frame string) {
	for _, at := range alphanumeric.FindAllStringIndex(name, mostWords) {
		if frame = frameNamed(strings.ToLower(name[at[0]:at[1]])); frame != "" {
			before, after := strings.TrimRight(name[:at[0]], "_, "), strings.TrimLeft(name[at[1]:], "_, ")
			return strings.NewReplacer("( )", "", "[ ]", "").Replace(before + " " + after), frame
		}
	}
	return name, ""
}

// findFrame gives the name frame to the column of an orbit table that holds frames, whatever it is called.
func (t *Table) findFrame(sample *pipe.Batch) {
	at := slices.IndexFunc(t.columns, func(c column) bool { return c.field != nil && c.name == "frame" })
	for i := 0; at < 0 && i < t.width && t.kind == orbits; i++ {
		c := &t.columns[i]
		ofState := !slices.ContainsFunc(words(c.given), func(word string) bool {
			return strings.HasPrefix(word, "cov") || qualifiers[word] || word == "source" || word == "original"
		})
		if c.field == nil && !c.fixed && ofState && frameNamed(nameKey(string(firstCell(sample, i)))) != "" {
			at, c.name, c.field = i, "frame", fieldNamed("frame")
		}
	}
	if at >= 0 && firstCell(sample, at) != nil {
		t.frame = said{string(firstCell(sample, at)), specific, fmt.Sprintf("column %q", t.columns[at].given)}
	}
}

// planFrame lets the column frame say what the rest of the file has said, adding that column if it must.
func (t *Table) planFrame() {
	at := find(t.columns, "frame")
	switch {
	case t.kind != orbits:
	case at >= 0 && t.frame.source != fmt.Sprintf("column %q", t.columns[at].given):
		t.columns[at].fill, t.columns[at].overwrite = t.frame.value, t.frame.weight == flagged
	case at < 0 && !sameFrame(t.frame.value, ""):
		t.columns = append(t.columns, column{given: "frame", name: "frame", field: fieldNamed("frame"), fill: t.frame.value})
	}
}

var otherCentres = setOf("moon luna sun solar ssb emb barycenter barycentre mercury venus mars jupiter saturn")

// terrestrial start the names of the frames and datums that are within a metre or two of WGS-84.
var terrestrial = strings.Fields("wgs itrf igs igb grs80 etrs etrf epsg4326 epsg4978 epsg4979 geodetic earth")

func (t *Table) applyFrame(s statement, late bool) (converts bool, err error) {
	key := nameKey(s.value)
	switch {
	case t.kind == stations && s.subject == aboutFrame && s.weight >= specific:
		if !slices.ContainsFunc(terrestrial, func(name string) bool { return strings.HasPrefix(key, name) }) {
			err = fmt.Errorf("%s says %s, but stations must be in WGS-84 or ITRF", s.source(), s.value)
		}
	case t.kind != orbits:
	case s.subject == aboutCentre:
		if otherCentres[key] && find(t.columns, "center_name") < 0 {
			err = fmt.Errorf("%s says that the centre is %s, but only orbits about the Earth can be read", s.source(), s.value)
		}
	case s.subject == aboutCovarianceFrame:
		if find(t.columns, "cov_x_x") >= 0 && !sameFrame(s.value, t.frame.value) {
			err = fmt.Errorf("%s says that the covariance is in %s, but it must be in the frame of the state", s.source(), s.value)
		}
	default:
		if s.value == inertial {
			s.weight = hinted // any other word on the frame settles it
		}
		if err = t.frame.take(s, sameFrame, late); err != nil {
			err = fmt.Errorf("%w for the frame; give --unit frame=NAME, such as GCRF, EME2000, TEME or ITRF", err)
		}
		converts = s.column == "" && !sameFrame(s.value, "") && sameFrame(s.value, t.frame.value)
	}
	return converts, err
}
