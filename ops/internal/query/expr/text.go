package expr

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// These bound what a function may build, and what all of an operator's functions may, so that a short expression
// cannot fill the memory.
const longestText, mostBuilt = 1 << 20, 64 << 20

const tooLong = "short enough: the result is over 1 MiB"

var errMuchText = errors.New("the expression builds over 64 MiB of text for this row")

// kept gives a function's buffer, which had some capacity before, or nil if it has grown past the limits.
func (t *Tuple) kept(buffer []byte, before int, n *Node) []byte {
	switch grown := cap(buffer) - before; {
	case len(buffer) > longestText:
		t.refuse(n, buffer, tooLong)
	case t.built+grown > mostBuilt:
		t.Fail(errMuchText)
	default:
		t.built += grown
		return buffer
	}
	t.built -= before
	return nil
}

// affords refuses a search that may try a long pattern at each character of a long text.
func (t *Tuple) affords(n *Node, text []byte, pattern int) bool {
	const mostSteps = 1 << 28
	if len(text)*pattern > mostSteps {
		t.refuse(n, text, "short enough for so long a pattern")
		return false
	}
	return true
}

// built compiles a function that appends its result to a buffer. If the first argument is null, so is the result.
func built(first *Expr, build func(dst, text []byte, t *Tuple) []byte) *Expr {
	value := first.Text()
	var buffer []byte
	return textual(func(t *Tuple) []byte {
		text := value(t)
		if len(text) == 0 || t.fault != nil {
			return nil
		}
		before := cap(buffer)
		buffer = t.kept(build(buffer[:0], text, t), before, first.node)
		return buffer
	})
}

// concatenate joins texts. If strict, a null among them makes the whole null, as || does.
func (c *Compiler) concatenate(args []*Expr, strict bool) *Expr {
	args = slices.DeleteFunc(args, (*Expr).isEmptyString)
	var buffer []byte
	return textual(func(t *Tuple) []byte {
		buffer = buffer[:0]
		for _, arg := range args {
			length, room := len(buffer), cap(buffer)
			buffer = arg.Append(buffer, t)
			if cap(buffer) != room || len(buffer) > longestText {
				if buffer = t.kept(buffer, room, arg.node); buffer == nil {
					return nil
				}
			}
			if strict && len(buffer) == length {
				return nil
			}
		}
		return buffer
	})
}

// separated builds concat_ws, which puts its first argument between those others that are not null.
func separated(c *Compiler, args []*Expr) *Expr {
	if args[0].isEmptyString() {
		return c.concatenate(args[1:], false)
	}
	parts := converted(args[1:], (*Expr).Text)
	return built(args[0], func(dst, separator []byte, t *Tuple) []byte {
		for _, part := range parts {
			text := part(t)
			if len(dst) > 0 && len(text) > 0 {
				dst = append(dst, separator...)
			}
			if dst = append(dst, text...); len(dst) > longestText {
				break
			}
		}
		return dst
	})
}

func repeat(c *Compiler, args []*Expr) *Expr {
	count := c.Number(args[1])
	return built(args[0], func(dst, text []byte, t *Tuple) []byte {
		for n := count(t).Float; n >= 1 && len(dst) <= longestText; n-- {
			dst = append(dst, text...)
		}
		return dst
	})
}

func reverse(_ *Compiler, args []*Expr) *Expr {
	return built(args[0], func(dst, text []byte, _ *Tuple) []byte {
		for len(text) > 0 {
			_, size := utf8.DecodeLastRune(text)
			dst, text = append(dst, text[len(text)-size:]...), text[:len(text)-size]
		}
		return dst
	})
}

func recased(change func(rune) rune) builder {
	return func(_ *Compiler, args []*Expr) *Expr {
		return built(args[0], func(dst, text []byte, _ *Tuple) []byte {
			for len(text) > 0 {
				r, size := utf8.DecodeRune(text)
				if changed := change(r); changed != r {
					dst = utf8.AppendRune(dst, changed)
				} else {
					dst = append(dst, text[:size]...)
				}
				text = text[size:]
			}
			return dst
		})
	}
}

func trimmed(trim func([]byte, func(rune) bool) []byte) builder {
	return func(_ *Compiler, args []*Expr) *Expr {
		value := args[0].Text()
		if len(args) == 1 {
			return textual(func(t *Tuple) []byte { return trim(value(t), unicode.IsSpace) })
		}
		var set []byte
		given, inSet := args[1].Text(), func(r rune) bool { return bytes.ContainsRune(set, r) }
		return textual(func(t *Tuple) []byte {
			text := value(t)
			if set = given(t); len(set) == 0 && !args[1].isEmptyString() || !t.affords(args[0].node, text, len(set)) {
				return nil
			}
			return trim(text, inSet)
		})
	}
}

// counted compiles a function from a text to a count. If the text is null, or the count negative, the result is null.
func counted(first *Expr, count func(text []byte, t *Tuple) int) *Expr {
	value, empty := first.Text(), first.isEmptyString()
	return numeric(func(t *Tuple) Number {
		if text := value(t); len(text) > 0 || empty {
			if n := count(text, t); n >= 0 {
				return Whole(int64(n))
			}
		}
		return NullNumber()
	})
}

func length(_ *Compiler, args []*Expr) *Expr {
	return counted(args[0], func(text []byte, _ *Tuple) int { return utf8.RuneCount(text) })
}

func position(_ *Compiler, args []*Expr) *Expr {
	sought, empty := args[1].Text(), args[1].isEmptyString()
	return counted(args[0], func(text []byte, t *Tuple) int {
		part := sought(t)
		if len(part) == 0 && !empty {
			return -1
		}
		if i := bytes.Index(text, part); i >= 0 {
			return 1 + utf8.RuneCount(text[:i])
		}
		return 0
	})
}

// characters slices a text by characters, from first up to but not including end, counted from 0.
func characters(text []byte, first, end float64) []byte {
	if math.IsNaN(first + end) {
		return nil
	}
	start, stop := 0, 0
	for i := 0.0; stop < len(text) && i < end; i++ {
		_, size := utf8.DecodeRune(text[stop:])
		stop += size
		if i < first {
			start = stop
		}
	}
	return text[start:stop]
}

// substring counts a negative start from the end, and a negative length back from the start.
func substring(c *Compiler, args []*Expr) *Expr {
	value, from, count := args[0].Text(), c.Number(args[1]), constant(Real(math.MaxInt32))
	if len(args) == 3 {
		count = c.Number(args[2])
	}
	return textual(func(t *Tuple) []byte {
		text, first, n := value(t), math.Trunc(from(t).Float)-1, math.Trunc(count(t).Float)
		if first < -1 {
			first += float64(utf8.RuneCount(text) + 1)
		}
		return characters(text, min(first, first+n), max(first, first+n))
	})
}

// end builds left, or right. A negative count says how many characters to leave out.
func end(right bool) builder {
	return func(c *Compiler, args []*Expr) *Expr {
		value, count := args[0].Text(), c.Number(args[1])
		return textual(func(t *Tuple) []byte {
			text, n := value(t), math.Trunc(count(t).Float)
			if n < 0 {
				n += float64(utf8.RuneCount(text))
			}
			if !right {
				return characters(text, 0, n)
			}
			all := float64(utf8.RuneCount(text))
			return characters(text, all-n, all)
		})
	}
}

// padded builds lpad, or rpad. Text that is too long already is left whole, so that no id is cut.
func padded(left bool) builder {
	return func(c *Compiler, args []*Expr) *Expr {
		width, filler := c.Number(args[1]), constant([]byte(" "))
		if len(args) == 3 {
			filler = args[2].Text()
		}
		return built(args[0], func(dst, text []byte, t *Tuple) []byte {
			missing, fill := width(t).Float-float64(utf8.RuneCount(text)), filler(t)
			if math.IsNaN(missing) || len(fill) == 0 {
				return dst
			}
			if !left {
				dst = append(dst, text...)
			}
			for ; missing > 0 && len(dst) <= longestText; missing -= float64(utf8.RuneCount(fill)) {
				dst = append(dst, characters(fill, 0, missing)...)
			}
			if left {
				dst = append(dst, text...)
			}
			return dst
		})
	}
}

func replace(_ *Compiler, args []*Expr) *Expr {
	sought, replacement := args[1].Text(), args[2].Text()
	return built(args[0], func(dst, text []byte, t *Tuple) []byte {
		old, with := sought(t), replacement(t)
		for len(old) > 0 && len(dst) <= longestText {
			before, after, found := bytes.Cut(text, old)
			if !found {
				break
			}
			dst, text = append(append(dst, before...), with...), after
		}
		return append(dst, text...)
	})
}

// splitPart counts from 1, or from the end if negative.
func splitPart(c *Compiler, args []*Expr) *Expr {
	value, separator, which := args[0].Text(), args[1].Text(), c.Number(args[2])
	return textual(func(t *Tuple) []byte {
		rest, at, n := value(t), separator(t), math.Trunc(which(t).Float)
		if n < 0 {
			n += float64(bytes.Count(rest, at) + 2)
		}
		for ; n >= 1 && len(rest) > 0 && len(at) > 0; n-- {
			part, after, _ := bytes.Cut(rest, at)
			if n < 2 {
				return part
			}
			rest = after
		}
		return nil
	})
}

func textTest(test func(text, other []byte) bool) builder {
	return func(_ *Compiler, args []*Expr) *Expr {
		x, y, empty := args[0].Text(), args[1].Text(), args[1].isEmptyString()
		return boolean(func(t *Tuple) Truth {
			text, other := x(t), y(t)
			if len(text) == 0 || len(other) == 0 && !empty {
				return Unknown
			}
			return truthOf(test(text, other))
		})
	}
}

func regexpLike(c *Compiler, args []*Expr) *Expr {
	source := c.quoted(args[1], "the pattern")
	pattern, err := regexp.Compile(source)
	if err != nil {
		c.Failf(args[1].node, "%w", err)
		return &Expr{}
	}
	// Its length counts with its repeats written out. Neither step can fail, as the pattern has compiled.
	tree, _ := syntax.Parse(source, syntax.Perl)
	program, _ := syntax.Compile(tree.Simplify())
	value, size := args[0].Text(), len(program.Inst)
	return boolean(func(t *Tuple) Truth {
		if text := value(t); len(text) > 0 && t.affords(args[0].node, text, size) {
			return truthOf(pattern.Match(text))
		}
		return Unknown
	})
}

// quoted gives the text of an argument that must be a string literal.
func (c *Compiler) quoted(e *Expr, what string) string {
	if e.node.Op != StringLiteral {
		c.Failf(e.node, "%s must be a string in quotes", what)
	}
	return e.node.Text
}

func (c *Compiler) like(anyCase bool, args []*Expr) func(*Tuple) Truth {
	escape := rune(-1)
	if len(args) == 3 {
		given := c.quoted(args[2], "the escape character")
		escape, _ = utf8.DecodeRuneInString(given)
		if utf8.RuneCountInString(given) != 1 || strings.ContainsAny(given, "%_") {
			c.Failf(args[2].node, "the escape must be one character, other than %% and _")
		}
	}
	x, y, empty := args[0].Text(), args[1].Text(), args[1].isEmptyString()
	return func(t *Tuple) Truth {
		text, pattern := x(t), y(t)
		if len(text) == 0 || len(pattern) == 0 && !empty || !t.affords(args[0].node, text, len(pattern)) {
			return Unknown
		}
		return truthOf(matchesLike(text, pattern, escape, anyCase))
	}
}

// matchesLike matches % with any run of characters and _ with one. On a mismatch it backtracks to the latest %.
func matchesLike(text, pattern []byte, escape rune, anyCase bool) bool {
	var retryText, retryPattern []byte
	for len(text) > 0 {
		wanted, size := utf8.DecodeRune(pattern)
		if wanted == '%' {
			pattern = pattern[1:]
			if len(pattern) == 0 {
				return true
			}
			retryText, retryPattern = text, pattern
			continue
		}
		wild := wanted == '_'
		if wanted == escape && len(pattern) > size {
			pattern = pattern[size:]
			wanted, size = utf8.DecodeRune(pattern)
		}
		got, gotSize := utf8.DecodeRune(text)
		switch {
		case size > 0 && (wild || got == wanted || anyCase && unicode.ToLower(got) == unicode.ToLower(wanted)):
			text, pattern = text[gotSize:], pattern[size:]
		case retryPattern == nil:
			return false
		default:
			_, skipped := utf8.DecodeRune(retryText)
			retryText = retryText[skipped:]
			text, pattern = retryText, retryPattern
		}
	}
	return len(bytes.TrimLeft(pattern, "%")) == 0
}
