package sqltext

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lazy"
)

func (t *Tokens) beginsRoleStatement(i int) bool {
	if verb := t.Word(i); verb != "create" && verb != "alter" {
		return false
	}
	startsStatement := i == 0 || t.Symbol(i-1) == ';' || slices.Contains([]string{"begin", "then", "else", "loop", "explain"}, t.Word(i-1))
	return startsStatement && slices.Contains([]string{"user", "role", "group"}, t.Word(i+1))
}

var passwordName = lazy.Regexp(`^(.*?)` + passwordNames + `$`)

// passwordAfter is the token at which a password would begin, if token i introduces one.
func (t *Tokens) passwordAfter(i int) (value int, ok bool) {
	if !t.IsName(i) {
		return 0, false
	}
	start, end := t.Span(i)
	name := strings.Trim(t.lower[start:end], `"`)
	if !mayNamePassword(name) {
		return 0, false
	}
	if name == "identified" {
		if t.Word(i+1) == "with" {
			i += 2
		}
		return i + 2, t.Word(i+1) == "by"
	}
	match := passwordName().FindStringSubmatch(name)
	if match == nil {
		return 0, false
	}
	if t.Words(i-1, "set", "password", "for") {
		if i += 2; t.Symbol(i+1) == '@' { // user@host
			i += 2
		}
	}
	switch next := t.Symbol(i + 1); {
	case next == ':' && t.Symbol(i+2) == '=', next == '=' && t.Symbol(i+2) == '>':
		return i + 3, true
	case next == '=', t.Word(i+1) == "to" && t.Kind(i+2) == String:
		return i + 2, true
	case next == '(':
		hasPrefix := match[1] != "" // reset_password('alice') is a call
		return i + 1, !hasPrefix
	}
	return i + 1, true
}

// passwordAt is the value at i: strings, in brackets or joined by ||. Among a role's options
// it may be unquoted too, where elsewhere it would be a column.
func (t *Tokens) passwordAt(i int, isRoleOption bool) (found []secret) {
	for t.Symbol(i) == '(' {
		i++
	}
	if first := t.afterStringPrefix(i); t.Kind(first) == String {
		for i = first; t.Kind(i) == String; {
			found = append(found, t.betweenQuotes(i))
			if i++; t.Symbol(i) == '|' && t.Symbol(i+1) == '|' {
				i += 2
			}
		}
		return found
	}
	switch kind := t.Kind(i); {
	case !isRoleOption, kind == EndOfText, kind == Placeholder, t.Word(i) == "null", strings.IndexByte(";,)", t.Symbol(i)) >= 0:
		return nil
	case kind == QuotedName:
		return []secret{t.betweenQuotes(i)}
	}
	start, _ := t.Span(i)
	for t.touchesNext(i) && t.Symbol(i+1) != ';' {
		i++
	}
	_, end := t.Span(i)
	return []secret{{start, end}}
}

// afterStringPrefix passes the N or U& of a string, which are tokens of their own.
func (t *Tokens) afterStringPrefix(i int) int {
	switch {
	case t.Word(i) == "n" && t.touchesNext(i):
		return i + 1
	case t.Word(i) == "u" && t.Symbol(i+1) == '&':
		return i + 2
	}
	return i
}

func (t *Tokens) touchesNext(i int) bool {
	return i+1 < t.Len() && t.list[i].end == t.list[i+1].start
}
