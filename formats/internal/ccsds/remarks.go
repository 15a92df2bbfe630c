package ccsds

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// remarks holds a message's comments against its keywords. The keywords decide how it is read, so a comment that
// plainly states another time system, frame or unit means that one of the two is wrong.
type remarks struct {
	said  []remark
	given []convention // by keywords, or by the units of values
}

type remark struct {
	convention
	comment Event
}

// convention is one thing that a message can say of its values, such as that their time system is GPS.
type convention struct{ topic, value string }

const (
	topicTime  = "time system"
	topicFrame = "frame"
	topicUnit  = "unit"
)

// pattern compiles at first use, since most runs read no message.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// These match whole statements, such as "Time system: GPS" or "positions are in metres", and not a mere mention.
const states = `(?:\s*[:=]\s*|\s+)(?:(?:is|are)\s+)?(?:(?:given|expressed)\s+)?(?:in\s+)?(?:the\s+)?`

var (
	timeRemark = pattern(`(?i)^(?:all\s+|the\s+)?(?:time[ _-]?(?:system|scale|tags|stamps)|times?|epochs?|dates)` +
		states + `(UTC|TAI|GPS|TT|TDB|TCG|TCB|UT1)T?(?:\s+time)?\.?$`)
	frameRemark = pattern(`(?i)^(?:all\s+|the\s+)?(?:(?:ref(?:erence)?|coordinate)[ _-]?(?:frame|system)|frame|` +
		`states|state vectors|coordinates|positions)` + states + `([A-Z][A-Z0-9_-]+)(?:\s+frame)?\.?$`)
	unitRemark = pattern(`(?i)^(?:all\s+|the\s+)?` +
		`(?:(?:position|distance|range|length|state|angle)s?(?:[ _]units?)?|units?)` + states +
		`(m|met(?:er|re)s?|ft|feet|rad|radians?)(?:\.?$|\s*[,;]|\s+and\s)`)
)

// conventionKeyword matches a keyword that says how to read values, whether or not a standard has it.
var conventionKeyword = pattern(`(?:^|_)(?:UNITS?|FRAME|TIME_?(?:SYS|SYSTEM|SCALE|ZONE))(?:_|$)`)

// CheckUnread refuses a keyword that a parser is about to pass over, if it speaks of a time system, frame or unit.
func (e Event) CheckUnread() error {
	if e.Value == "" || strings.HasPrefix(e.Name, "USER_DEFINED_") || !conventionKeyword().MatchString(e.Name) {
		return nil
	}
	return e.Errorf("the standard has no %.40s here, so its %.40q cannot be applied; "+
		"mend the message, or remove the line if it changes nothing", e.Name, e.Value)
}

func (r *remarks) take(e Event) {
	switch {
	case e.Kind == Comment, e.Kind == Data && strings.HasPrefix(e.Value, "#"):
		c := statedIn(strings.TrimLeft(e.Value, "#= \t"))
		if c.value != "" && !slices.ContainsFunc(r.said, func(said remark) bool { return said.convention == c }) {
			r.said = append(r.said, remark{c, e})
		}
	case e.Kind != Field:
	case e.Name == "TIME_SYSTEM":
		system, _ := ParseTimeSystem(e.Value) // the parser refuses any other
		r.give(convention{topicTime, timeSystemNames[system]})
	case e.Name == "REF_FRAME":
		r.give(convention{topicFrame, frameFamily(e.Value)})
	case e.Name == "RANGE_UNITS" && strings.EqualFold(e.Value, "m"), strings.EqualFold(e.Unit, "m"):
		r.give(convention{topicUnit, "m"})
	}
}

func (r *remarks) give(c convention) {
	if !slices.Contains(r.given, c) {
		r.given = append(r.given, c)
	}
}

func statedIn(comment string) convention {
	const longestStatement = 200
	if len(comment) > longestStatement {
		return convention{}
	}
	if found := timeRemark().FindStringSubmatch(comment); found != nil {
		return convention{topicTime, strings.ToUpper(found[1])}
	}
	if found := unitRemark().FindStringSubmatch(comment); found != nil {
		return convention{topicUnit, strings.ToLower(found[1][:1])} // the initial tells them apart
	}
	if found := frameRemark().FindStringSubmatch(comment); found != nil {
		return convention{topicFrame, frameFamily(found[1])}
	}
	return convention{}
}

// frameFamily gives one name to the frames that comments do not tell apart, and none to a word that is no frame.
func frameFamily(name string) string {
	name = strings.ToUpper(name)
	frame, _ := ParseFrame(name)
	others := map[string]string{"ECEF": "ITRF", "TOD": "TOD", "MOD": "MOD", "PEF": "PEF", "B1950": "B1950"}
	return strings.Replace(cmp.Or(frame, others[name]), "EME2000", "GCRF", 1)
}

// check refuses the first comment that no keyword bears out.
func (r *remarks) check() error {
	for _, said := range r.said {
		spoken := slices.ContainsFunc(r.given, func(c convention) bool { return c.topic == said.topic })
		// A message without a frame has nothing in one, and one without a time system is in UTC.
		if slices.Contains(r.given, said.convention) || !spoken && (said.topic == topicFrame || said.value == "UTC") {
			continue
		}
		return said.comment.Errorf("the comment %.60q gives another %s than the keywords and the standard do; "+
			"mend whichever is wrong", said.comment.Value, said.topic)
	}
	return nil
}
