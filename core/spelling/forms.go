package spelling

import "strings"

// ASCIIForms replaces the full-width forms of an East Asian keyboard, and typographic signs and spaces.
func ASCIIForms(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= '！' && r <= '～':
			return r - '！' + '!'
		case r == '−':
			return '-'
		case r == '’':
			return '\''
		case r == '\u00a0', r == '\u202f', r == '\u2009', r == '\u3000':
			return ' '
		}
		return r
	}, text)
}
