package expr

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestText bounds what a function may build, so that a short expression cannot fill the memory.
const longestText = 1 << 20

const tooLong = "short enough: the result is over 1 MiB"

// built compiles a function that appends its result to a buffer. If the first argument is null, so is the result.
func built(first *Expr, build func(dst, text []byte, t *Tuple) []byte) *Expr {
	value := first.Text()
	var buffer []byte
	return textual(func(t *Tuple) []byte {
		text := value(t)
		if len(text) == 0 {
			return nil
		}
		buffer = build(buffer[:0], text, t)
		if len(buffer) > longestText {
			t.refuse(first.node, text, tooLong)
			return nil
		}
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
			before := len(buffer)
			buffer = arg.Append(buffer, t)
			if strict && len(buffer) == before {
				return nil
			}
			if len(buffer) > longestText {
				t.refuse(arg.node, buffer, tooLong)
				return nil
			}
		}
		return buffer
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
		return textual(func(t *Tuple) []byte { return trim(value(t), unicode.IsSpace) })
	}
}

// counted compiles a function from a text to a whole number. If the text is null, so is the result.
func counted(first *Expr, count func(text []byte, t *Tuple) int) *Expr {
	value := first.Text()
	return numeric(func(t *Tuple) Number {
		if text := value(t); len(text) > 0 {
			return Whole(int64(count(text, t)))
		}
		return NullNumber()
	})
}

func length(_ *Compiler, args []*Expr) *Expr {
	return counted(args[0], func(text []byte, _ *Tuple) int { return utf8.RuneCount(text) })
}

func position(_ *Compiler, args []*Expr) *Expr {
	part := args[1].Text()
	return counted(args[0], func(text []byte, t *Tuple) int {
		if i := bytes.Index(text, part(t)); i >= 0 {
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

func substring(c *Compiler, args []*Expr) *Expr {
	value, from, count := args[0].Text(), c.Number(args[1]), constant(Real(math.MaxInt32))
	if len(args) == 3 {
		count = c.Number(args[2])
	}
	return textual(func(t *Tuple) []byte {
		text, first := value(t), from(t).Float-1
		if first < -1 {
			first += float64(utf8.RuneCount(text) + 1)
		}
		return characters(text, first, first+count(t).Float)
	})
}

// end builds left, or right.
func end(right bool) builder {
	return func(c *Compiler, args []*Expr) *Expr {
		value, count := args[0].Text(), c.Number(args[1])
		return textual(func(t *Tuple) []byte {
			text, n := value(t), count(t).Float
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
		width, filler := c.Number(args[1]), args[2].Text()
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

func splitPart(c *Compiler, args []*Expr) *Expr {
	value, separator, which := args[0].Text(), args[1].Text(), c.Number(args[2])
	return textual(func(t *Tuple) []byte {
		rest, at := value(t), separator(t)
		for n := which(t).Float; n >= 1 && len(rest) > 0 && len(at) > 0; n-- {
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
		x, y := args[0].Text(), args[1].Text()
		return boolean(func(t *Tuple) Truth {
			text, other := x(t), y(t)
			if len(text) == 0 || len(other) == 0 {
				return Unknown
			}
			return truthOf(test(text, other))
		})
	}
}

func regexpLike(c *Compiler, args []*Expr) *Expr {
	pattern, err := regexp.Compile(c.quoted(args[1], "the pattern"))
	if err != nil {
		c.Failf(args[1].node, "%w", err)
	}
	return textTest(func(text, _ []byte) bool { return pattern.Match(text) })(c, args)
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
	matches := func(text, pattern []byte) bool { return matchesLike(text, pattern, escape, anyCase) }
	return textTest(matches)(c, args).truth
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
