package expr

import (
	"cmp"
	"strings"
)

// The levels of precedence, from the loosest to the tightest.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	comparisonLevel
	concatenationLevel
	sumLevel
	productLevel
	signLevel
	powerLevel
	primaryLevel
)

var (
	levels = map[Op]int{
		Or: orLevel, And: andLevel, Not: notLevel, Concatenate: concatenationLevel, Negate: signLevel,
		Comparison: comparisonLevel, IsNull: comparisonLevel, Between: comparisonLevel, In: comparisonLevel,
		Like: comparisonLevel,
	}
	arithmeticLevels = map[string]int{
		"+": sumLevel, "-": sumLevel, "*": productLevel, "/": productLevel, "%": productLevel, "^": powerLevel,
	}
)

func (n *Node) level() int {
	if n.Op == Arithmetic {
		return arithmeticLevels[n.Text]
	}
	return cmp.Or(levels[n.Op], primaryLevel)
}

// arg writes an argument, in parentheses if it binds less tightly than level.
func (n *Node) arg(i, level int) string {
	if n.Args[i].level() < level {
		return "(" + n.Args[i].String() + ")"
	}
	return n.Args[i].String()
}

// String gives text that parses to the same tree.
func (n *Node) String() string {
	level := n.level()
	switch n.Op {
	case NullLiteral:
		return "null"
	case DurationLiteral:
		return n.Text + " seconds"
	case MonthsLiteral:
		return n.Text + " months"
	case StringLiteral:
		return "'" + strings.ReplaceAll(n.Text, "'", "''") + "'"
	case Column:
		if n.Table != "" {
			return QuoteName(n.Table) + "." + QuoteName(n.Text)
		}
		return QuoteName(n.Text)
	case Negate:
		return "-" + n.arg(0, powerLevel)
	case Not:
		return "not " + n.arg(0, level)
	case IsNull:
		return n.arg(0, level+1) + " is null"
	case Between:
		return n.arg(0, level+1) + " between " + n.arg(1, level+1) + " and " + n.arg(2, level+1)
	case In:
		return n.arg(0, level+1) + " in (" + List(n.Args[1:]) + ")"
	case Arithmetic, Concatenate, Comparison, And, Or, Like:
		return n.infix(level)
	case Case:
		text := "case"
		for i := 0; i+1 < len(n.Args); i += 2 {
			text += " when " + n.Args[i].String() + " then " + n.Args[i+1].String()
		}
		return text + " else " + n.Args[len(n.Args)-1].String() + " end"
	case Extension:
		return n.Part.Format(n)
	case Cast:
		return "cast(" + n.Args[0].String() + " as " + n.Text + ")"
	case Call, Summary:
		if n.Distinct {
			return n.Text + "(distinct " + List(n.Args) + ")"
		}
		if n.Op == Summary && len(n.Args) == 0 {
			return n.Text + "(*)"
		}
		return n.Text + "(" + List(n.Args) + ")"
	default:
		return n.Text
	}
}

func (n *Node) infix(level int) string {
	left := level
	if level == comparisonLevel || level == powerLevel {
		left++
	}
	symbol := cmp.Or(map[Op]string{And: "and", Or: "or"}[n.Op], n.Text)
	text := n.arg(0, left) + " " + symbol + " " + n.arg(1, level+1)
	if len(n.Args) > 2 {
		text += " escape " + n.arg(2, level+1)
	}
	return text
}

// List writes nodes or items with commas between.
func List[T interface{ String() string }](parts []T) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.String()
	}
	return strings.Join(texts, ", ")
}

// QuoteName puts a name in backticks if it needs them.
func QuoteName(name string) string {
	if name != "" && wordPattern.FindString(name) == name && !isReserved(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}
