package sqltext

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// pastedBounds is the part of sql inside a byte order mark, blank lines and a Markdown fence.
func pastedBounds(sql string) (start, end int) {
	const blank = " \t\r\n\uFEFF"
	start, end = len(sql)-len(strings.TrimLeft(sql, blank)), len(sql)
	text := strings.TrimRight(sql[start:], blank)
	for _, fence := range []string{"```", "`"} {
		if len(text) < 2*len(fence) || !strings.HasPrefix(text, fence) || !strings.HasSuffix(text, fence) {
			continue
		}
		start, end = start+len(fence), start+len(text)-len(fence)
		language := len(sql[start:end]) - len(strings.TrimLeftFunc(sql[start:end], unicode.IsLetter))
		if isFenceLanguage(strings.ToLower(sql[start : start+language])) {
			start += language
		}
		break
	}
	return start, end
}

func isFenceLanguage(name string) bool {
	return strings.HasSuffix(name, "sql") || slices.Contains([]string{"postgres", "kwdb", "kaiwudb", "text"}, name)
}

// isLookalike reports what a word processor or an input method put in place of ASCII. Both engines
// would take it as part of a name, and then report something else.
func isLookalike(r rune) bool {
	return r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("‘’“”；", r))
}

func describeLookalike(r rune) string {
	switch {
	case r == '；':
		return "type a plain ; in place of the full-width semicolon (；, U+FF1B)"
	case r == '‘' || r == '’':
		return fmt.Sprintf("type a straight ' in place of the curly quote (%c, %U)", r, r)
	case r == '“' || r == '”':
		return fmt.Sprintf(`type a straight " (or ' for a string) in place of the curly quote (%c, %U)`, r, r)
	case r == '\u00A0':
		return "type a plain space in place of the no-break space (U+00A0)"
	case unicode.IsSpace(r):
		return fmt.Sprintf("type a plain space in place of the special space (%U)", r)
	}
	return fmt.Sprintf("remove the invisible character (%U)", r)
}
