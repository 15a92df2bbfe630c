package expr

// fewestHashed is the length of the shortest list for which a hash look-up is quicker than a scan.
const fewestHashed = 4

// memberTests gives the tests of "subject in (members)", of which any may hold. In a long list, all number
// literals share one test, and so do all strings.
func (c *Compiler) memberTests(subject *Expr, members []*Expr) (tests []func(*Tuple) Truth) {
	numbers, texts := map[Number]bool{}, map[string]bool{}
	for _, member := range members {
		n := member.node
		if n.Op == Negate {
			n = n.Args[0]
		}
		switch hashed, domain := len(members) >= fewestHashed, domainOf(subject, member); {
		case hashed && domain == asNumbers && n.Op == NumberLiteral:
			if len(numbers) == 0 {
				tests = append(tests, amongNumbers(c.Number(subject), numbers))
			}
			numbers[member.number(nil)] = true
		case hashed && domain == asText && member.node.Op == StringLiteral && !member.isEmptyString():
			if len(texts) == 0 {
				tests = append(tests, amongTexts(subject.Text(), texts))
			}
			texts[n.Text] = true
		default:
			tests = append(tests, c.comparison("=", subject, member))
		}
	}
	return tests
}

func amongNumbers(subject func(*Tuple) Number, set map[Number]bool) func(*Tuple) Truth {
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
