package expr

// fewestHashed is the length of the shortest list for which a hash look-up is quicker than a scan.
const fewestHashed = 4

// memberTests gives the tests of "subject in (members)", of which any may hold. In a long list, all number
// literals share one test, and so do all strings.
func (c *Compiler) memberTests(subject *Expr, members []*Expr) (tests []func(*Tuple) Truth) {
	var numbers, long []*Expr
	texts := map[string]bool{}
	for _, member := range members {
		hashed, domain := len(members) >= fewestHashed, domainOf(subject, member)
		switch number := hashed && domain == asNumbers && member.spelling != nil; {
		case number && member.isLongInteger() && !subject.identifier:
			long = append(long, member)
		case number:
			numbers = append(numbers, member)
		case hashed && domain == asText && member.node.Op == StringLiteral && !member.isEmptyString():
			texts[member.node.Text] = true
		default:
			tests = append(tests, c.comparison("=", subject, member))
		}
	}
	switch {
	case len(numbers) == 0:
	case subject.identifier:
		tests = append(tests, isNamedAmong(subject, numbers))
	default:
		tests = append(tests, amongNumbers(c.Number(subject), numbers))
	}
	if len(long) > 0 {
		// The look-up finds only that some member rounds to the same float.
		exactly := converted(long, func(member *Expr) func(*Tuple) Truth { return c.comparison("=", subject, member) })
		tests = append(tests, both(amongNumbers(c.Number(subject), long), anyOf(exactly...)))
	}
	if len(texts) > 0 {
		tests = append(tests, amongTexts(subject.Text(), texts))
	}
	return tests
}

func amongNumbers(subject func(*Tuple) Number, literals []*Expr) func(*Tuple) Truth {
	set := map[Number]bool{}
	for _, literal := range literals {
		set[literal.number(nil)] = true
	}
	return func(t *Tuple) Truth {
		if value := subject(t); !value.IsNull() {
			return truthOf(set[value])
		}
		return Unknown
	}
}

func amongTexts(subject func(*Tuple) []byte, set map[string]bool) func(*Tuple) Truth {
	return func(t *Tuple) Truth {
		if value := subject(t); len(value) > 0 {
			return truthOf(set[string(value)])
		}
		return Unknown
	}
}
