package expr

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"orbpipe/ops/internal/query/timetext"
)

// TokenKind is the class of a token.
type TokenKind uint8

// The kinds of token.
const (
	EndToken    TokenKind = iota
	WordToken             // a keyword or a plain name
	NameToken             // a name in backticks
	StringToken           // in either kind of quote
	NumberToken
	TimeToken // an unquoted date, with or without a time of day
	SymbolToken
)

// Token is one word of a source. The text of a quoted one is without its quotes.
type Token struct {
	Kind TokenKind
	Text string
	Pos  Pos
	end  int
}

// Is tells whether the token is this symbol, or this keyword in any letter case.
func (t Token) Is(text string) bool {
	return (t.Kind == WordToken || t.Kind == SymbolToken) && strings.EqualFold(t.Text, text)
}

// String gives the token as an error message names it.
func (t Token) String() string {
	if t.Kind == EndToken {
		return "the end"
	}
	written := t.Pos.Source.Text[t.Pos.Offset:t.end]
	if t.Kind == StringToken || t.Kind == NameToken {
		return written
	}
	return `"` + written + `"`
}

var (
	skipPattern   = regexp.MustCompile(`^(?:[\s\p{Zs}\x{feff}]|(?:--|#)[^\n]*|/\*(?s:.*?)\*/)+`)
	numberPattern = regexp.MustCompile(`^(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`)
	wordPattern   = regexp.MustCompile(`^[\pL_][\pL\pN_]*`)
	symbolPattern = regexp.MustCompile(`^(?:<=|>=|<>|!=|==|::|\|\||[-+*/%^=<>()\[\],.;])`)
)

// lex splits the source between two offsets. The last token is an EndToken, placed right after the one before.
func lex(source *Source, offset, end int) ([]Token, error) {
	var tokens []Token
	for {
		last := offset
		offset += len(skipPattern.FindString(source.Text[offset:end]))
		if offset == end {
			return append(tokens, Token{Pos: Pos{source, last}, end: last}), nil
		}
		token, err := lexToken(source.Text[offset:end], Pos{source, offset})
		if err != nil {
			return []Token{{Pos: Pos{source, offset}}}, err
		}
		tokens, offset = append(tokens, token), token.end
	}
}

func lexToken(rest string, pos Pos) (Token, error) {
	switch rest[0] {
	case '\'', '"':
		return lexQuoted(StringToken, rest, pos)
	case '`':
		return lexQuoted(NameToken, rest, pos)
	}
	if strings.HasPrefix(rest, "/*") {
		return Token{}, pos.Errorf("this comment is never closed")
	}
	for _, class := range [...]struct {
		kind   TokenKind
		prefix func(string) string
	}{
		{WordToken, wordPattern.FindString}, {TimeToken, timetext.Prefix},
		{NumberToken, numberPattern.FindString}, {SymbolToken, symbolPattern.FindString},
	} {
		if text := class.prefix(rest); text != "" {
			return Token{class.kind, text, pos, pos.Offset + len(text)}, nil
		}
	}
	r, _ := utf8.DecodeRuneInString(rest)
	hint := map[rune]string{
		'&': "; write and", '!': "; write not",
		'~': "; write regexp_like(text, 'pattern')", '$': "; write the column's name alone",
	}[r]
	if unicode.Is(unicode.Quotation_Mark, r) {
		hint = "; write ' or \""
	}
	return Token{}, pos.Errorf("%q has no meaning here%s", r, hint)
}

// lexQuoted reads up to the closing quote. A doubled quote stands for itself.
func lexQuoted(kind TokenKind, rest string, pos Pos) (Token, error) {
	quote := rest[:1]
	for i := 1; i < len(rest); i++ {
		if rest[i] != rest[0] {
			continue
		}
		i++
		if i == len(rest) || rest[i] != rest[0] {
			return Token{kind, strings.ReplaceAll(rest[1:i-1], quote+quote, quote), pos, pos.Offset + i}, nil
		}
	}
	return Token{}, pos.Errorf("this quote is never closed")
}
