package sqltext

import "strings"

// scanQuoted scans a string or name whose opening quote is at opener.
func (l *lexer) scanQuoted(kind TokenKind, opener int, backslashEscapes bool) {
	quote := l.sql[opener]
	for i := opener + 1; i < len(l.sql); i++ {
		c := l.sql[i]
		if c == '\\' && backslashEscapes || c == quote && l.at(i+1) == quote {
			i++
		} else if c == quote {
			resumes := l.continuation(i+1, quote)
			if resumes < 0 {
				l.emit(kind, i+1)
				return
			}
			i = resumes
		}
	}
	l.fail(l.pos, len(l.sql), "unclosed quote ("+string(quote)+")")
}

// continuation is where a literal that closed before i opens again on a later line, or -1. It goes
// on in the mode that it began in. KWDB continues names too; PostgreSQL allows -- comments between.
func (l *lexer) continuation(i int, quote byte) int {
	postgres := l.dialect == PostgreSQL
	if postgres && quote == '"' {
		return -1
	}
	for brokeLine := false; ; {
		switch c := l.at(i); {
		case l.isSpace(c):
			brokeLine = brokeLine || l.isLineBreak(c)
			i++
		case postgres && c == '-' && l.at(i+1) == '-':
			i = l.lineEnd(i)
		case c == quote && brokeLine:
			return i
		default:
			return -1
		}
	}
}

// scanDollar scans $1 or $tag$…$tag$. Only PostgreSQL allows digits in a tag.
func (l *lexer) scanDollar() {
	end := l.pos + 1
	if isDigit(l.at(end)) {
		l.emit(Placeholder, l.digitsEnd(end))
		return
	}
	for isWordStart(l.at(end)) || l.dialect == PostgreSQL && isDigit(l.at(end)) {
		end++
	}
	if l.at(end) != '$' {
		l.fail(l.pos, end, "parameters are written $1, $2 and so on: stray $")
		return
	}
	tag := l.sql[l.pos : end+1]
	length := strings.Index(l.sql[end+1:], tag)
	if length < 0 {
		l.fail(l.pos, len(l.sql), "unclosed dollar quote")
		return
	}
	l.emit(String, end+1+length+len(tag))
}
