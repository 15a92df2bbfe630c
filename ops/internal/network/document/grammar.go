package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"orbpipe/pipe"
)

// Version is that of the format, in NETWORK's attribute VERSION.
const Version = "1"

// rule is the grammar of one element, as docs/network.xsd also gives it.
type rule struct {
	required, optional, children string // names, with spaces between
	text                         bool
}

var rules = map[string]rule{
	"NETWORK": {
		required: "VERSION", optional: "NAME ORDER", children: "COMMENTS DATA-TYPE PORT WINDOWS PATH MODULE",
	},
	"OPERATION": {
		required: "NAME", optional: "WHERE SELECT COMPUTE BY RETRACT TYPE USER",
		children: "COMMENTS GET STORE BRANCH ARG BIND",
	},
	"DATA-TYPE":       {required: "NAME", children: "COMMENTS FIELD"},
	"FIELD":           {required: "NAME TYPE"},
	"PORT":            {required: "TYPE TO-PATH", optional: "NAME FILE IP MODE ONCE", children: "COMMENTS"},
	"WINDOWS":         {children: "COMMENTS WINDOW MATERIALIZATION"},
	"WINDOW":          {required: "NAME TYPE", optional: "ROWS RANGE LARGEST SMALLEST", children: "COMMENTS"},
	"MATERIALIZATION": {required: "NAME TYPE", optional: "KEEP", children: "COMMENTS"},
	"PATH":            {required: "NAME TYPE", children: "COMMENTS OPERATION OUTPUT"},
	"GET":             {required: "NAME"},
	"STORE":           {required: "NAME"},
	"BRANCH":          {required: "TO-PATH", optional: "OUTPUT"},
	"BIND":            {required: "NAME TO"},
	"OUTPUT":          {optional: "FILE IP TO-PATH NUMBER", children: "COMMENTS"},
	"MODULE":          {required: "NAME TO-PATH", children: "COMMENTS PARAMETER WINDOWS PATH"},
	"PARAMETER":       {required: "NAME KIND"},
	"ARG":             {text: true},
	"COMMENTS":        {text: true},
}

// choices lists the values of those attributes that have only a few.
var choices = map[string]string{
	"NETWORK VERSION":      Version,
	"NETWORK ORDER":        "time arrival",
	"FIELD TYPE":           "double integer text time",
	"PORT MODE":            "listen connect",
	"PORT ONCE":            "true false",
	"MATERIALIZATION KEEP": "all latest",
	"OPERATION RETRACT":    "true false",
	"OPERATION USER":       "true false",
	"PARAMETER KIND":       "path container",
}

var (
	namePattern  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	countPattern = regexp.MustCompile(`^[1-9][0-9]{0,8}$`)
)

// IsName tells whether a text can name a type, a port, a container, a path or a module.
func IsName(text string) bool { return namePattern.MatchString(text) }

func validate(e *Element, faults *Faults) {
	own := rules[e.Name]
	known := strings.Fields(own.required + " " + own.optional)
	for i, attribute := range e.Attributes {
		switch {
		case !slices.Contains(known, attribute.Name):
			faults.Addf(e.Line, "%s has no attribute %s; it takes %s", e.Name, attribute.Name, listed(known))
		case slices.ContainsFunc(e.Attributes[:i], func(other Attribute) bool { return other.Name == attribute.Name }):
			faults.Addf(e.Line, "%s has %s twice", e.Name, attribute.Name)
		default:
			validateValue(e, attribute, faults)
		}
	}
	for _, name := range strings.Fields(own.required) {
		if !slices.ContainsFunc(e.Attributes, func(a Attribute) bool { return a.Name == name }) {
			faults.Addf(e.Line, "%s needs the attribute %s", e.Name, name)
		}
	}
	if !own.text && strings.TrimSpace(e.Text) != "" {
		faults.Addf(e.Line, "%s holds the text %.30q; remarks go in COMMENTS", e.Name, strings.TrimSpace(e.Text))
	}
	children := strings.Fields(own.children)
	for _, child := range e.Children {
		if slices.Contains(children, child.Name) {
			validate(child, faults)
		} else {
			faults.Addf(child.Line, "%s cannot stand in %s, which takes %s",
				child.Name, e.Name, listed(pipe.Nearest(child.Name, children)))
		}
	}
}

func validateValue(e *Element, a Attribute, faults *Faults) {
	allowed := strings.Fields(choices[e.Name+" "+a.Name])
	switch {
	case strings.TrimSpace(a.Value) == "":
		faults.Addf(e.Line, "%s is empty", a.Name)
	case len(allowed) > 0 && !slices.Contains(allowed, a.Value):
		faults.Addf(e.Line, "%s is %q, but can only be %s", a.Name, a.Value, listed(allowed))
	case a.Name == "NAME" && e.Name != "FIELD" && !IsName(a.Value):
		faults.Addf(e.Line, "%q is no name: use up to 64 of A-Z, a-z, 0-9, _ and -, and start with a letter", a.Value)
	case (a.Name == "ROWS" || a.Name == "NUMBER" || a.Name == "OUTPUT") && !countPattern.MatchString(a.Value):
		faults.Addf(e.Line, "%s is %q, but must be a whole number from 1 to 999999999", a.Name, a.Value)
	}
}

func listed(names []string) string { return cmp.Or(strings.Join(names, ", "), "none") }
