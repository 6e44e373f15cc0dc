package sqltext

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// The limits on one SQL text.
const (
	MaxBytes = 4 << 20
	MaxDepth = 1000
)

// Problem is why a text cannot be used, and the bytes of it that are to blame.
type Problem struct {
	Reason     string
	Start, End int
}

func (p *Problem) Error() string { return p.Reason }

// Tokenize cuts sql into tokens as the dialect's own scanner would. A byte order mark or a Markdown
// fence around the text is passed over.
func Tokenize(sql string, dialect Dialect) (*Tokens, *Problem) {
	if problem := checkBytes(sql); problem != nil {
		return nil, problem
	}
	start, end := pastedBounds(sql)
	l := lexer{pos: start, Tokens: &Tokens{
		dialect: dialect,
		sql:     sql[:end],
		lower:   lowerASCII(sql[:end]),
		list:    make([]token, 0, len(sql)/4+4),
	}}
	for l.pos < end && l.problem == nil {
		l.scanNext()
	}
	if l.problem == nil && len(l.open) > 0 {
		opener := int(l.list[l.open[len(l.open)-1]].start)
		l.fail(opener, opener+1, "unclosed "+sql[opener:opener+1])
	}
	if l.problem != nil {
		return nil, l.problem
	}
	return l.Tokens, nil
}

func checkBytes(sql string) *Problem {
	if len(sql) > MaxBytes {
		return &Problem{Reason: "the SQL is over 4 MiB; send it in smaller parts"}
	}
	if at := strings.IndexByte(sql, 0); at >= 0 {
		return &Problem{"the SQL holds a NUL character " + position(sql, at), at, at + 1}
	}
	if !utf8.ValidString(sql) {
		return &Problem{Reason: "the SQL is not valid UTF-8"}
	}
	return nil
}

func position(sql string, at int) string {
	line := sql[strings.LastIndexByte(sql[:at], '\n')+1 : at]
	return fmt.Sprintf("at line %d, column %d", strings.Count(sql[:at], "\n")+1, utf8.RuneCountInString(line)+1)
}

func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = lowerLetter(c)
		}
	}
	return string(lower)
}

type lexer struct {
	*Tokens
	pos     int
	open    []int32 // the brackets not yet closed
	problem *Problem
}

func (l *lexer) fail(start, end int, what string) {
	l.problem = &Problem{what + " " + position(l.sql, start), start, end}
}

func (l *lexer) at(i int) byte {
	if i < len(l.sql) {
		return l.sql[i]
	}
	return 0
}

func (l *lexer) emit(kind TokenKind, end int) {
	l.list = append(l.list, token{start: int32(l.pos), end: int32(end), kind: kind})
	l.pos = end
}

// lowerLetter is the lower case of an ASCII letter. It makes no other byte a letter.
func lowerLetter(c byte) byte { return c | 0x20 }

func isLetter(c byte) bool    { return 'a' <= lowerLetter(c) && lowerLetter(c) <= 'z' }
func isHexLetter(c byte) bool { return 'a' <= lowerLetter(c) && lowerLetter(c) <= 'f' }
func isDigit(c byte) bool     { return '0' <= c && c <= '9' }
func isWordStart(c byte) bool { return isLetter(c) || c == '_' || c >= utf8.RuneSelf }
func isWordPart(c byte) bool  { return wordParts[c] }

// wordParts is a table because most bytes of SQL are looked up in it.
var wordParts = func() (parts [256]bool) {
	for c := range parts {
		parts[c] = isWordStart(byte(c)) || isDigit(byte(c)) || c == '$'
	}
	return parts
}()

func (l *lexer) isSpace(c byte) bool {
	return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' || c == '\v' && l.dialect == PostgreSQL
}

func (l *lexer) isLineBreak(c byte) bool { return c == '\n' || c == '\r' && l.dialect == PostgreSQL }

func (l *lexer) scanNext() {
	c, next := l.sql[l.pos], l.at(l.pos+1)
	switch {
	case l.isSpace(c):
		l.pos++
	case next == '\'' && (lowerLetter(c) == 'e' || c == 'b' && l.dialect == KWDB):
		l.scanQuoted(String, l.pos+1, true)
	case next == '\'' && (lowerLetter(c) == 'x' || lowerLetter(c) == 'b'):
		l.scanQuoted(String, l.pos+1, false)
	case next == '&' && lowerLetter(c) == 'u' && l.at(l.pos+2) == '"' && l.dialect == PostgreSQL:
		l.scanQuoted(QuotedName, l.pos+2, false)
	case isWordStart(c):
		l.scanWord()
	case isDigit(c) || c == '.' && isDigit(next):
		l.scanNumber()
	case c == '\'':
		l.scanQuoted(String, l.pos, false)
	case c == '"':
		l.scanQuoted(QuotedName, l.pos, false)
	case c == '$':
		l.scanDollar()
	case c == '-' && next == '-':
		l.skipLineComment()
	case c == '/' && next == '*' && (l.dialect != KWDB || l.at(l.pos+2) != '+'): // KWDB scans a /*+ hint */ as SQL
		l.skipBlockComment()
	case l.dialect == KWDB && (c == '/' && next == '/' || c == '#' && next == '-'):
		// The second byte of these operators cannot begin a comment.
		l.emit(Symbol, l.pos+1)
		l.emit(Symbol, l.pos+1)
	case c == '`':
		l.fail(l.pos, l.pos+1, "names are quoted with \"double quotes\": remove the backtick (`)")
	default:
		l.scanSymbol(c)
	}
}

func (l *lexer) scanSymbol(c byte) {
	switch c {
	case '(', '[':
		if len(l.open) == MaxDepth {
			l.fail(l.pos, l.pos+1, "brackets are nested over 1,000 deep")
			return
		}
		l.open = append(l.open, int32(len(l.list)))
	case ')', ']':
		last := len(l.open) - 1
		if last < 0 || (l.Symbol(int(l.open[last])) == '(') != (c == ')') {
			l.fail(l.pos, l.pos+1, "unmatched "+string(c))
			return
		}
		l.list[l.open[last]].closer = int32(len(l.list))
		l.open = l.open[:last]
	}
	l.emit(Symbol, l.pos+1)
}

func (l *lexer) scanWord() {
	sql, end, bits := l.sql, l.pos, byte(0)
	for ; end < len(sql) && isWordPart(sql[end]); end++ {
		bits |= sql[end]
	}
	nonASCII := bits >= utf8.RuneSelf
	if nonASCII {
		if at := strings.IndexFunc(sql[l.pos:end], isLookalike); at >= 0 {
			r, size := utf8.DecodeRuneInString(sql[l.pos+at:])
			l.fail(l.pos+at, l.pos+at+size, describeLookalike(r))
			return
		}
	}
	previous := len(l.list) - 1
	isOnlyName := l.Symbol(previous) == '.' || l.Keyword(previous) == "as"
	l.list = append(l.list, token{start: int32(l.pos), end: int32(end), kind: Word, isOnlyName: isOnlyName, nonASCII: nonASCII})
	l.pos = end
}

func (l *lexer) digitsEnd(i int) int {
	for isDigit(l.at(i)) {
		i++
	}
	return i
}

func (l *lexer) scanNumber() {
	end := l.digitsEnd(l.pos)
	if strings.HasPrefix(l.lower[l.pos:], "0x") {
		for end++; isDigit(l.at(end)) || isHexLetter(l.at(end)); {
			end++
		}
	} else {
		if l.at(end) == '.' && l.at(end+1) != '.' {
			end = l.digitsEnd(end + 1)
		}
		exponent := end + 1
		if c := l.at(exponent); c == '+' || c == '-' {
			exponent++
		}
		if lowerLetter(l.at(end)) == 'e' && isDigit(l.at(exponent)) {
			end = l.digitsEnd(exponent)
		}
	}
	if l.at(end) == '$' { // versions of PostgreSQL disagree on whether a string begins here
		l.fail(end, end+1, "a $ follows a number")
		return
	}
	l.emit(Number, end)
}

func (l *lexer) lineEnd(i int) int {
	for i < len(l.sql) && !l.isLineBreak(l.sql[i]) {
		i++
	}
	return i
}

func (l *lexer) skipLineComment() {
	end := l.lineEnd(l.pos)
	if at := escapedLineBreak(l.sql[l.pos:end]); at >= 0 && l.escapedBreak == 0 {
		l.escapedBreak = l.pos + at
	}
	l.pos = end
}

func (l *lexer) skipBlockComment() {
	depth := 0
	for i := l.pos; i+1 < len(l.sql); i++ {
		switch l.sql[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			i++
			if depth--; depth == 0 {
				l.pos = i + 1
				return
			}
		}
	}
	l.fail(l.pos, len(l.sql), "unclosed comment")
}
