// Package sqltext reads SQL text without a database: tokens, statements, whether a statement is a
// read, the automatic LIMIT, and quoting.
//
// On KWDB a read-only transaction does not protect time-series data, so Classify is its only guard.
// It allows what it knows to be a read; nothing else is one.
package sqltext

import (
	"slices"
	"strings"
	"unicode"
)

// TokenKind is the lexical class of a token.
type TokenKind uint8

// The token kinds.
const (
	EndOfText   TokenKind = iota // what any index outside the text holds
	Word                         // a keyword or an unquoted name
	QuotedName                   // "name"
	String                       // any string, bytes or bit literal
	Number                       // 12, 1.5e3, 0xff; the unit of 1h is a separate Word
	Placeholder                  // $1
	Symbol                       // one byte of punctuation or of an operator
)

type token struct {
	start, end int32
	closer     int32 // for ( and [, the index of the matching bracket
	kind       TokenKind
	isOnlyName bool // follows AS or a dot, where a keyword is only a name
	nonASCII   bool // holds bytes beyond ASCII
}

// Tokens is SQL text cut into tokens, with comments left out and brackets matched.
// Its methods take any index: one out of range matches nothing.
type Tokens struct {
	dialect Dialect
	sql     string
	lower   string // sql with ASCII letters in lower case, so that words compare without allocating
	list    []token
	// escapedBreak is the offset of the first \n that a -- comment hides text behind, or 0.
	escapedBreak int
}

// Len is the number of tokens.
func (t *Tokens) Len() int { return len(t.list) }

// Kind is the class of token i.
func (t *Tokens) Kind(i int) TokenKind {
	if uint(i) >= uint(len(t.list)) {
		return EndOfText
	}
	return t.list[i].kind
}

// Word is unquoted token i as the engine folds it, or "".
func (t *Tokens) Word(i int) string {
	if t.Kind(i) != Word {
		return ""
	}
	tok := &t.list[i]
	word := t.lower[tok.start:tok.end]
	if tok.nonASCII && t.dialect == KWDB {
		return strings.Map(foldLikeKWDB, word)
	}
	return word
}

// foldLikeKWDB lowers all of Unicode and both Turkish i's: to KWDB, İNSERT is INSERT.
func foldLikeKWDB(r rune) rune {
	if r == 'İ' || r == 'ı' {
		return 'i'
	}
	return unicode.ToLower(r)
}

// Keyword is Word, but "" after AS or a dot, where even a reserved word is a name.
func (t *Tokens) Keyword(i int) string {
	if t.Kind(i) != Word || t.list[i].isOnlyName {
		return ""
	}
	return t.Word(i)
}

// Words reports whether the tokens from i on are these lower-case words.
func (t *Tokens) Words(i int, words ...string) bool {
	for n, word := range words {
		if t.Word(i+n) != word {
			return false
		}
	}
	return true
}

// Symbol is the byte of punctuation at i, or 0.
func (t *Tokens) Symbol(i int) byte {
	if t.Kind(i) != Symbol {
		return 0
	}
	return t.sql[t.list[i].start]
}

// IsName reports whether token i could name something.
func (t *Tokens) IsName(i int) bool {
	kind := t.Kind(i)
	return kind == Word || kind == QuotedName
}

// Name is the identifier at i as the engine reads it: folded, or unquoted. It is "" for other tokens.
func (t *Tokens) Name(i int) string {
	if t.Kind(i) != QuotedName {
		return t.Word(i)
	}
	return unquote(t.Text(i, i+1))
}

// unquote undoes doubled quotes, and joins the pieces of a name continued across a line break.
func unquote(quoted string) string {
	var name strings.Builder
	rest := quoted[strings.IndexByte(quoted, '"')+1:]
	for {
		piece, after, _ := strings.Cut(rest, `"`)
		name.WriteString(piece)
		if after == "" {
			return name.String()
		}
		if after[0] == '"' {
			name.WriteByte('"')
		}
		_, rest, _ = strings.Cut(after, `"`)
	}
}

// Next is the index after token i, or after the whole group if i opens a bracket.
func (t *Tokens) Next(i int) int {
	if uint(i) < uint(len(t.list)) && t.list[i].closer > 0 {
		return int(t.list[i].closer) + 1
	}
	return i + 1
}

// Find is the first of the keywords in [from, to) outside brackets, or to.
func (t *Tokens) Find(from, to int, keywords ...string) int {
	for i := from; i < to; i = t.Next(i) {
		if slices.Contains(keywords, t.Keyword(i)) {
			return i
		}
	}
	return to
}

// Text is the source of tokens [from, to), with the comments between them.
func (t *Tokens) Text(from, to int) string {
	if from >= to {
		return ""
	}
	return t.sql[t.list[from].start:t.list[to-1].end]
}

// Span is the bytes of the source that token i takes.
func (t *Tokens) Span(i int) (start, end int) {
	return int(t.list[i].start), int(t.list[i].end)
}
