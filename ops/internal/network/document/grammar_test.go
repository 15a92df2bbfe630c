package document

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	top    = "../../../../"
	schema = top + "docs/network.xsd"
)

func TestExamplesAreValidByTheSchema(t *testing.T) {
	if _, err := exec.LookPath("xmllint"); err != nil {
		t.Skip("xmllint is not installed (Debian's libxml2-utils has it)")
	}
	examples, err := filepath.Glob(top + "testdata/examples/networks/*.xml")
	if err != nil || len(examples) == 0 {
		t.Fatal("no examples", err)
	}
	lint := func(files ...string) ([]byte, error) {
		return exec.CommandContext(t.Context(), "xmllint",
			append([]string{"--nonet", "--noout", "--schema", schema}, files...)...).CombinedOutput()
	}
	if out, err := lint(examples...); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	bad := filepath.Join(t.TempDir(), "bad.xml")
	if err := os.WriteFile(bad, []byte(`<NETWORK VERSION="1"><PATH NAME="p"/></NETWORK>`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := lint(bad); err == nil {
		t.Error("the schema takes a PATH without a TYPE")
	}
}

type named struct {
	Name string `xml:"name,attr"`
	Ref  string `xml:"ref,attr"`
	Use  string `xml:"use,attr"`
}

func TestTheSchemaHasTheReadersGrammar(t *testing.T) {
	var published struct {
		Elements []struct {
			named
			Attributes []named `xml:"complexType>attribute"`
			Children   []named `xml:"complexType>choice>element"`
		} `xml:"element"`
	}
	text, err := os.ReadFile(schema)
	if err == nil {
		err = xml.Unmarshal(text, &published)
	}
	if err != nil || len(published.Elements) != len(rules) {
		t.Fatalf("%d elements, want %d (%v)", len(published.Elements), len(rules), err)
	}
	for _, e := range published.Elements {
		names := map[string][]string{}
		for _, attribute := range e.Attributes {
			names[attribute.Use] = append(names[attribute.Use], attribute.Name)
		}
		for _, child := range e.Children {
			names["child"] = append(names["child"], child.Ref)
		}
		for use, want := range map[string]string{"required": rules[e.Name].required, "": rules[e.Name].optional,
			"child": rules[e.Name].children} {
			if !slices.Equal(names[use], strings.Fields(want)) {
				t.Errorf("%s: the schema has %v, and the reader %q", e.Name, names[use], want)
			}
		}
	}
}
