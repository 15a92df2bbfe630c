package output

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"orbpipe/ops/internal/io/input"
)

// outputName gives the name of an input's output. Different inputs get different names by rule, so
// that no name depends on which other inputs there are, or on their order:
//
//	pass.csv      pass.csv        the part before .csv does not look like one of the cases below
//	pass.tdm      pass.tdm.csv    the name ends as a data file's does
//	pass.tdm.csv  pass.tdm.csv.csv
//	pass.001      pass.001~.csv   any other name
func outputName(name, extension string) string {
	stem, isCSV := strings.CutSuffix(name, ".csv")
	switch {
	case isCSV && !endsAsData(stem) && !strings.HasSuffix(stem, "~"):
		return stem + extension
	case endsAsData(name):
		return name + extension
	default:
		return name + "~" + extension
	}
}

// looksInSeries matches an input, such as pass~2.csv, whose output would by that rule be one of another input's series.
var looksInSeries = regexp.MustCompile(`~\d+\.csv$`)

// endsAsData has a list of its own because the names of outputs must not change when a format is added.
func endsAsData(name string) bool {
	return slices.Contains([]string{
		".csv", ".tsv", ".tab", ".txt", ".dat", ".log", ".json", ".jsonl", ".ndjson", ".parquet",
		".tdm", ".opm", ".oem", ".omm", ".kvn", ".xml", ".tle", ".3le", ".gz", ".zst",
	}, strings.ToLower(filepath.Ext(name)))
}

// namer gives distinct names to listed inputs that have the same name in different folders.
type namer struct{ owners map[string]string }

// maxPlainNames bounds the memory of a pipe that runs for years. Names without a folder cannot clash with each other,
// so those beyond it are not kept.
const maxPlainNames = 100_000

// place gives the path, within the output folder, that stands for an input.
func (n *namer) place(name string) string {
	if below, ok := strings.CutPrefix(name, input.InFolder); ok && filepath.IsLocal(below) {
		return filepath.Clean(below)
	}
	place := filepath.Base(name)
	if place == name && len(n.owners) >= maxPlainNames && n.owners[place] == "" {
		return place
	}
	for tries := 0; n.owners[place] != "" && n.owners[place] != name; tries++ {
		place = strings.Repeat("_", tries) + strings.ReplaceAll(strings.TrimLeft(name, "./"), "/", "_")
	}
	if n.owners == nil {
		n.owners = map[string]string{}
	}
	n.owners[place] = name
	return place
}
