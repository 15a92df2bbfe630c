package normal

import (
	"slices"
	"strings"
)

// tokens splits a note into words. An opening bracket gives "in", a colon or = gives "is", and a clause ends in ";".
func tokens(text string) []string {
	spaced := make([]byte, 0, len(text)+16)
	for i := range len(text) {
		inside := i > 0 && i+1 < len(text) && isDigit(text[i-1]) && isDigit(text[i+1])
		switch c := text[i]; {
		case c == '(' || c == '[' || c == '{':
			spaced = append(spaced, " in "...)
		case c == ')' || c == ']' || c == '}':
			spaced = append(spaced, " ) "...)
		case c == '=' || c == ':' && !inside:
			spaced = append(spaced, " is "...)
		case c == '.' && !inside:
			spaced = append(spaced, " ; "...)
		case strings.IndexByte(`,;|_"'#*`, c) >= 0:
			spaced = append(spaced, ' ')
		default:
			spaced = append(spaced, c)
		}
	}
	return strings.Fields(string(spaced))
}

// noteParser finds statements such as "range and height in m" in a line of free text.
type noteParser struct {
	words, lower []string
	at           int
	timed        bool  // the line speaks of times
	list         *bool // see listsUnits
	said         []statement

	subjects []string
	loose    bool // other words have come since the subjects, or since the clause began
	bound    bool // the subjects have had a value
	anyUnit  bool // the word "unit" has come, so the next word is one even if it is not known
}

func parseNote(text string) []statement {
	p := noteParser{words: tokens(text)}
	p.lower = make([]string, len(p.words))
	for i, word := range p.words {
		word = strings.ToLower(word)
		p.lower[i] = word
		p.timed = p.timed || strings.Contains(word, "time") || strings.HasPrefix(word, "zeit") ||
			word == "clock" || word == "epoch"
	}
	for ; p.at < len(p.words); p.at++ {
		switch word := p.lower[p.at]; {
		case word == ";":
			p.subjects, p.loose, p.bound, p.anyUnit = nil, false, false, false
		case p.takeKey(), p.takeSubject(), p.takeZone(), p.takeFrame(), p.takeUnit():
		case word == "unit" || word == "units":
			p.takeUnitWord()
		case !fillers[word]:
			p.loose, p.anyUnit = true, false
		}
	}
	return append(p.said, conventions(p.lower)...)
}

// word gives the word so far from the present one, in lower case. Beyond the line, that is the end of a clause.
func (p *noteParser) word(offset int) string {
	if i := p.at + offset; i >= 0 && i < len(p.lower) {
		return p.lower[i]
	}
	return ";"
}

// phrase gives the longest run of up to three words that starts here and is known, and the number of its words.
func (p *noteParser) phrase(known func(key string) bool) (found string, size int) {
	key := ""
	for n := 0; n < 3 && (n == 0 || beginnings()[key]); n++ {
		if key += strings.ReplaceAll(p.word(n), "-", ""); beginnings()[key[:min(len(key), 4)]] && known(key) && p.word(n) != "-" {
			found, size = key, n+1
		}
	}
	return found, size
}

func (p *noteParser) say(subject, value string, w weight) {
	p.said = append(p.said, statement{subject: subject, value: value, weight: w})
}

func startsWithDigit(word string) bool {
	word = strings.TrimLeft(word, "+-")
	return word != "" && isDigit(word[0])
}

// takeKey reads "time system: GPS". Without the colon, the value must be a known one.
func (p *noteParser) takeKey() bool {
	key, size := p.phrase(func(key string) bool { return keys[key] != "" })
	if size == 0 {
		return false
	}
	start, subject, assigned := p.at, keys[key], false
	for p.at += size; fillers[p.word(0)]; p.at++ {
		assigned = assigned || p.word(0) == "is"
	}
	if p.word(0) != ";" {
		frame, _ := p.frame()
		zone, sure := p.zone()
		switch {
		case subject == aboutTime && (assigned || isZone(zone)):
			p.say(subject, zone, min(specific, sure))
			return true
		case subject != aboutTime && frame != "" && frame != inertial:
			p.say(subject, frame, specific)
			return true
		case subject != aboutTime && frame == "" && assigned && !startsWithDigit(p.word(0)):
			p.say(subject, p.words[p.at], specific)
			return true
		}
	}
	p.at = start
	return false
}

// singular gives the subject that a key names, if any.
func singular(key string) string {
	for _, key := range [...]string{key, strings.TrimSuffix(key, "s"), strings.TrimSuffix(key, "ies") + "y"} {
		measured := slices.ContainsFunc(meanings[key], func(m meaning) bool { return m.field.quantity > dayNumber })
		switch {
		case timeWords[key]:
			return aboutTime
		case classes[key] != nil, measured && (len(key) > 1 || key >= "x"):
			return key
		}
	}
	return ""
}

func (p *noteParser) takeSubject() bool {
	key, size := p.phrase(func(key string) bool { return singular(key) != "" })
	names := []string{key}
	if size == 0 {
		if !strings.Contains(p.word(0), "/") { // as in az/el
			return false
		}
		names, size = strings.Split(p.word(0), "/"), 1
		if slices.ContainsFunc(names, func(name string) bool { return singular(name) == "" }) {
			return false
		}
	}
	if p.loose || p.bound || slices.Contains(p.subjects, aboutAll) {
		p.subjects, p.anyUnit = nil, false
	}
	for _, name := range names {
		p.subjects = append(p.subjects, singular(name))
	}
	p.loose, p.bound = qualifiers[p.word(-1)], false
	p.at += size - 1
	return true
}

func (p *noteParser) takeUnitWord() {
	p.anyUnit = len(p.subjects) == 1 && !p.loose && !p.bound && p.word(1) == "is"
	if len(p.subjects) == 0 || p.bound {
		p.subjects, p.loose, p.bound = []string{aboutAll}, p.loose && p.word(0) == "unit" && p.word(1) != "is", false
	}
}

// isSetting tells a word that belongs to a number, as in "mask 5 deg" and "Range [m]: 1200", and not to a column.
func (p *noteParser) isSetting() bool {
	next := 1
	if p.word(next) == ")" {
		next++
	}
	return startsWithDigit(p.word(-1)) || p.word(next) == "is" && startsWithDigit(p.word(next+1))
}

// standsAlone tells whether so many words are a whole clause, or all that a bracket holds.
func (p *noteParser) standsAlone(size int) bool {
	return p.word(-1) == ";" && p.word(size) == ";" || p.word(-1) == "in" && p.word(size) == ")"
}

// zone gives the word here with any offset that follows it. "UTC - 5" is only a hint, as the dash may part two remarks.
func (p *noteParser) zone() (string, weight) {
	zone, next := p.words[p.at], p.word(1)
	switch word := p.word(0); {
	case word == "coordinated" || word == "universal" || word == "zulu" || word == "0":
		return "UTC", specific
	case word != "utc" && word != "gmt":
		return zone, specific
	case (next == "+" || next == "-") && isZone(next+p.word(2)):
		return zone + next + p.word(2), hinted
	case (next[0] == '+' || next[0] == '-') && isZone(next):
		return zone + next, specific
	default:
		return zone, specific
	}
}

func (p *noteParser) takeZone() bool {
	zone, w := p.zone()
	timed := slices.Contains(p.subjects, aboutTime) && !p.bound
	if word := p.word(0); startsWithDigit(word) && (!timed || p.loose || len(word) < len("+0100")) || !isZone(zone) {
		return false
	}
	if foreignZones[zone] && len(zone) == len("est") { // in small letters, it is rather a word
		return false
	}
	atomic := scaleNames[p.word(0)] != 0
	switch {
	case p.isSetting() && !atomic:
	case timed && !p.loose && !p.isSetting():
		p.say(aboutTime, zone, w)
		p.bound = true
	case p.word(-1) == "from" || p.word(1) == "to":
	case p.timed && p.word(0) != "tt" && (p.word(0) != "local" || p.word(-1) == "is"),
		timed && p.word(-1) == "in", singular(p.word(1)) == aboutTime, p.standsAlone(1),
		atomic && (p.word(0) != "gps" && p.word(0) != "tt" || strings.Contains(p.word(-1), ":")):
		p.say(aboutTime, zone, hinted)
	}
	return true
}

// frame gives the frame whose name starts here, and the number of its words.
func (p *noteParser) frame() (string, int) {
	key, size := p.phrase(func(key string) bool { return frameNamed(key) != "" })
	if (key == "mod" || key == "tod") && p.words[p.at] != strings.ToUpper(key) {
		return "", 0
	}
	return frameNamed(key), size
}

func (p *noteParser) takeFrame() bool {
	frame, size := p.frame()
	if size == 0 {
		return false
	}
	next := p.word(size)
	switch before := p.word(-1); {
	case slices.Contains([]string{"from", "since", "after", "past", "not"}, before):
	case localFrames[frame] || slices.Contains(p.subjects, "covariance"):
		p.say(aboutCovarianceFrame, frame, general)
	case frame == inertial:
		p.say(aboutFrame, frame, hinted)
	case frame == "GCRF" || frame == "EME2000", len(p.subjects) > 0 && !p.loose, p.standsAlone(size),
		!qualifiers[before] && (classes[singular(next)] != nil || next == "frame" && !p.loose):
		p.say(aboutFrame, frame, general)
	default:
		p.say(aboutFrame, frame, hinted)
	}
	p.at += size - 1
	return true
}

// unit gives the unit that starts here, such as m/s or "metres per second", and the number of its words.
func (p *noteParser) unit() (string, int) {
	word := p.word(0)
	switch {
	case p.word(1) == "per" && strings.HasPrefix(p.word(2), "s") && !fillers[word]:
		for _, q := range [...]quantity{length, angle} {
			if u := q.unit(word); u != nil {
				return u.name + "/s", 3
			}
		}
	case len(word) == 1 && word != "m", fillers[word], startsWithDigit(word):
	case plainUnits[word] || foreignUnits[word] || isUnit(word), p.anyUnit:
		return p.words[p.at], 1
	}
	return "", 0
}

// listsUnits tells a line such as "UTC, m, deg, deg".
func (p *noteParser) listsUnits() bool {
	if p.list == nil {
		p.list = new(!slices.ContainsFunc(p.lower, func(word string) bool {
			return !isUnit(word) && !isZone(word) && !fillers[word] && word != ";" && word != "si"
		}))
	}
	return *p.list
}

func (p *noteParser) takeUnit() bool {
	unit, size := p.unit()
	if size == 0 {
		return false
	}
	subjects, w := p.subjects, specific
	switch {
	case p.isSetting():
		subjects = nil
	case len(subjects) == 0 && p.listsUnits():
		subjects = []string{aboutAll}
	case len(subjects) == 0 && plainUnits[p.word(0)]:
		subjects, w = []string{aboutAll}, hinted
	case p.loose && p.word(-1) != "in" && !plainUnits[p.word(0)]:
		subjects = nil
	case p.loose:
		w = hinted
	}
	for _, subject := range subjects {
		p.sayUnit(subject, unit, w)
	}
	p.at, p.bound, p.anyUnit = p.at+size-1, len(subjects) > 0, false
	return true
}

func (p *noteParser) sayUnit(subject, unit string, w weight) {
	if subject == aboutAll || classes[subject] != nil {
		w = min(w, general)
	}
	switch {
	case subject == aboutTime:
	case strings.EqualFold(unit, "si"): // people who say so often keep their angles in degrees
		p.say(subject, "m", w)
		p.say(subject, "m/s", w)
		p.say("angular", "rad", hinted)
	default:
		p.say(subject, unit, w)
	}
}
