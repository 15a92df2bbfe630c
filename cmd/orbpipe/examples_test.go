package main

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"orbpipe/ops"
)

// workspace makes a folder in which to run examples. It holds links to the folders that examples name,
// and the whole source tree is beside it as ../orbpipe.
func workspace(t *testing.T) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "work")
	err := errors.Join(os.Mkdir(folder, 0o755), os.Symlink(top(t), filepath.Join(folder, "..", "orbpipe")))
	for _, name := range []string{"testdata", "scripts", "docs"} {
		err = errors.Join(err, os.Symlink(top(t, name), filepath.Join(folder, name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

// runShell gives what a line of bash prints on both outputs.
func runShell(t *testing.T, folder, line string) (string, error) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", line)
	var printed bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = folder, &printed, &printed
	command.Env = append(command.Environ(), "GOPROXY=off") // An example that runs go must not need the network.
	err := command.Run()
	return printed.String(), err
}

func TestHelpExamples(t *testing.T) {
	for _, command := range ops.Commands() {
		t.Run(command.Name, func(t *testing.T) {
			t.Parallel()
			if len(command.Examples) == 0 {
				t.Fatal("the command has no example")
			}
			folder := workspace(t)
			help, err := runShell(t, folder, "orbpipe "+command.Name+" --help")
			if err != nil {
				t.Fatalf("--help: %v\n%s", err, help)
			}
			for _, example := range command.Examples {
				if !strings.Contains(help, example.Shell) {
					t.Errorf("--help does not show %s", example.Shell)
				}
				if printed, err := runShell(t, folder, example.Shell); err != nil {
					t.Errorf("%s: %v\n%s", example.Shell, err, printed)
				}
			}
		})
	}
}

var (
	codeBlock   = regexp.MustCompile("(?ms)^```(.*?)\n(.*?)^```")
	codeSpan    = regexp.MustCompile("`[^`]*`")
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// TestDocs checks each page's links, and goes through its code blocks in order and in one folder.
// It saves a block marked file=NAME under that name, and runs a block marked console.
// That is how the program in extending.md is built and run as a module of its own.
func TestDocs(t *testing.T) {
	pages, err := filepath.Glob(top(t, "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, top(t, "README.md")) {
		t.Run(strings.TrimSuffix(filepath.Base(page), ".md"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			checkLinks(t, page, string(text))
			folder := workspace(t)
			for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
				checkBlock(t, folder, block[1], block[2])
			}
		})
	}
}

func checkBlock(t *testing.T, folder, label, body string) {
	t.Helper()
	if _, name, isFile := strings.Cut(label, " file="); isFile {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(body), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if label == "console" {
		for _, step := range strings.Split("\n"+body, "\n$ ")[1:] {
			checkStep(t, folder, step)
		}
	}
}

// checkLinks checks that each link within the source tree leads to a file, and to a heading if it names one.
func checkLinks(t *testing.T, page, text string) {
	t.Helper()
	prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(text, ""), "")
	for _, link := range localLink.FindAllStringSubmatch(prose, -1) {
		path, anchor := cmp.Or(link[1], filepath.Base(page)), link[2]
		target, err := os.ReadFile(filepath.Join(filepath.Dir(page), path))
		if err != nil {
			t.Errorf("the link to %s is broken: %v", path, err)
		} else if anchor != "" && !slices.Contains(anchors(string(target)), anchor) {
			t.Errorf("%s has no heading #%s", path, anchor)
		}
	}
}

// anchors gives the names by which links refer to a page's headings, as GitHub makes them.
func anchors(text string) []string {
	var names []string
	for _, title := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(title[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

// checkStep runs a command, which goes on over lines that end in a backslash, and compares what it
// prints with the lines below it. It may fail only if those show an error.
func checkStep(t *testing.T, folder, step string) {
	t.Helper()
	lines := strings.Split(strings.TrimRight(step, "\n"), "\n")
	end := 1
	for end < len(lines) && strings.HasSuffix(lines[end-1], `\`) {
		end++
	}
	command, shown := strings.Join(lines[:end], "\n"), strings.Join(lines[end:], "\n")
	printed, err := runShell(t, folder, command)
	pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*") + "\n*$"
	if err != nil && !strings.Contains(shown, "orbpipe: ") || !regexp.MustCompile(pattern).MatchString(printed) {
		t.Errorf("$ %s\nerror: %v\nprinted:\n%.2000s\nshown:\n%s", command, err, printed, shown)
	}
}
