package sqltext

import (
	"fmt"
	"strings"
)

// escapedLineBreak is where a -- comment holds a backslash and an n with more text after them, or -1.
// SQL that was escaped once too often has that in place of a line break, and the comment swallows the rest.
func escapedLineBreak(comment string) int {
	at := strings.Index(comment, `\n`)
	if at < 0 || strings.Trim(strings.ReplaceAll(comment[at:], `\n`, ""), " \t\r;") == "" {
		return -1
	}
	return at
}

// textHiddenByComment describes the first escaped line break in a comment, or is nil.
func (t *Tokens) textHiddenByComment() *Problem {
	at := t.escapedBreak
	if at == 0 {
		return nil
	}
	return &Problem{`a -- comment holds \n (a backslash and an n) ` + position(t.sql, at) + ", which is not a line break, so the rest " +
		"of that line counts as comment; send a real line break, or remove the comment", at, at + 2}
}

// fullWidthPunctuation is what an input method puts in place of ASCII, and both engines take as part of a name.
const fullWidthPunctuation = "，、（）＝＜＞＋－＊／．。"

// Slip describes a slip of typing that leaves valid SQL with another meaning, so that no error would
// show it. It is "" if there is none.
func (t *Tokens) Slip() string {
	if problem := t.textHiddenByComment(); problem != nil {
		return "This may not be what was meant: " + problem.Reason + "."
	}
	for i := range t.list {
		if t.Symbol(i-1) == '*' && t.IsSpacedDuration(i) && (t.Symbol(i+2) == ',' || t.Keyword(i+2) == "from") {
			return fmt.Sprintf("%.20s %s is read as a length of time. If %[2]s is to name the column, write AS %[2]s.", t.Text(i, i+1), t.Word(i+1))
		}
		if !t.list[i].nonASCII {
			continue
		}
		word := t.Text(i, i+1)
		if at := strings.IndexAny(word, fullWidthPunctuation); at >= 0 {
			mark := []rune(word[at:])[0]
			name := "punctuation"
			if mark == '，' || mark == '、' {
				name = "comma"
			}
			return fmt.Sprintf("%.40s is read as one name, because of the full-width %s (%c, %U). If that is not meant, type the ASCII one.",
				word, name, mark, mark)
		}
	}
	return ""
}
