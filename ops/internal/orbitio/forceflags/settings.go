package forceflags

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/spaceweather"
)

// Setting is one flag in a form that can be stored and compared.
type Setting struct {
	// Flag has no leading dashes. Value is spelt in one way only, and is empty for a flag that is not set.
	Flag, Value string
	// Content is the text of the file that Value names, so that the file itself is never needed again.
	Content string
}

// String gives the setting as it is typed.
func (s Setting) String() string {
	if s.Value == "" {
		return "no --" + s.Flag
	}
	return "--" + s.Flag + " " + s.Value
}

// Same tells whether two settings of one flag choose the same. Files are compared by content, not by name.
func (s Setting) Same(other Setting) bool {
	return cmp.Or(s.Content, s.Value) == cmp.Or(other.Content, other.Value)
}

// Settings has one Setting for each of the flags but --space-weather.
type Settings []Setting

// Settings checks each flag by itself, and reads the gravity file. Only Forces checks that it has the degree.
func (f *Flags) Settings() (Settings, error) {
	if err := f.load(); err != nil {
		return nil, err
	}
	decimal := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	var gravity string
	if f.Gravity != nil {
		gravity = strconv.Itoa(*f.Gravity)
	}
	optional := func(x *float64) string {
		if x == nil {
			return ""
		}
		return decimal(*x)
	}
	return Settings{
		{Flag: "gravity", Value: gravity},
		{Flag: "gravity-file", Value: strings.ToValidUTF8(f.GravityFile, "?"), Content: f.gravityText},
		{Flag: "bodies", Value: f.bodies()},
		{Flag: "tides", Value: strings.ToLower(f.Tides)},
		{Flag: "radiation", Value: optional(f.Radiation)},
		{Flag: "drag", Value: optional(f.Drag)},
		{Flag: "atmosphere", Value: f.atmosphereName()},
		{Flag: "tolerance", Value: decimal(f.Tolerance)},
	}, nil
}

// Find gives the setting of a flag.
func (s Settings) Find(flag string) Setting {
	if i := slices.IndexFunc(s, func(setting Setting) bool { return setting.Flag == flag }); i >= 0 {
		return s[i]
	}
	return Setting{Flag: flag}
}

// Forces makes the model that the settings describe, under these indices or, for nil, the built-in ones.
// It refuses a flag that this program does not have.
func (s Settings) Forces(orientation *earth.Orientation, indices *spaceweather.Table) (Forces, error) {
	var args []string
	for _, setting := range s {
		if setting.Value != "" {
			args = append(args, "--"+setting.Flag+"="+setting.Value)
		}
	}
	var flags Flags
	if _, err := kong.Must(&flags).Parse(args); err != nil {
		return Forces{}, fmt.Errorf("the stored forces need a newer orbpipe: %w", err)
	}
	flags.gravityText, flags.indices = s.Find("gravity-file").Content, indices
	return flags.Forces(orientation)
}

// TruncatedTo drops from the gravity file the coefficients above the degree that other settings use, since a
// published field can take hundreds of megabytes. It also evens out the white space.
func (s Settings) TruncatedTo(other Settings) Settings {
	limit := force.LowOrbitDegree
	if degree := other.Find("gravity").Value; degree != "" {
		limit, _ = strconv.Atoi(degree) // Forces refuses one that is no number
	}
	var kept strings.Builder
	inData := false
	for line := range strings.Lines(s.Find("gravity-file").Content) {
		words, degree := strings.Fields(line), 0
		if inData && len(words) > 1 {
			degree, _ = strconv.Atoi(words[1]) // a line without a degree is kept, for the parser to judge
		}
		if len(words) > 0 && degree <= limit {
			kept.WriteString(strings.Join(words, " ") + "\n")
			inData = inData || strings.HasPrefix(strings.ToLower(words[0]), "end_of_head")
		}
	}
	s = slices.Clone(s)
	for i := range s {
		if s[i].Flag == "gravity-file" {
			s[i].Content = kept.String()
		}
	}
	return s
}
