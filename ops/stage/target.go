package stage

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orbpipe/pipe"
)

// CheckTarget refuses the target of a command such as sink FILE INPUT..., if it holds data and looks like one more of
// the inputs. A glob, or a forgotten target, would otherwise destroy the first input.
func CheckTarget(target string, inputs []string, appends bool) error {
	info, err := os.Stat(target)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || len(inputs) == 0 {
		return nil
	}
	if slices.ContainsFunc(inputs, func(path string) bool {
		other, _ := os.Stat(path) // nil matches nothing
		return os.SameFile(info, other)
	}) {
		return pipe.Usagef("%s is both the file to write and an input", target)
	}
	alike := slices.ContainsFunc(inputs, func(path string) bool {
		return strings.EqualFold(filepath.Ext(path), filepath.Ext(target))
	})
	// A glob gives paths of one depth, in the order of the bytes or of the locale.
	globbed := strings.Count(target, "/") == strings.Count(inputs[0], "/") &&
		(target < inputs[0] || strings.ToLower(target) < strings.ToLower(inputs[0]))
	if appends || !alike && !globbed {
		return nil
	}
	return pipe.Usagef("the first name is the file to write, but %s exists and looks like one of the inputs; "+
		"name the inputs on an earlier stage, as in source INPUT... then sink [FILE]", target)
}
