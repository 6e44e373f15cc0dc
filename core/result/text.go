package result

import (
	"sort"
	"strings"
	"unicode/utf8"
)

const (
	cutMark     = "…[cut]"
	replacement = "\uFFFD"
	hexDigits   = "0123456789abcdef"
)

// plainASCII holds the bytes that stand for themselves in a JSON string.
var plainASCII = func() (plain [256]bool) {
	for b := ' '; b < utf8.RuneSelf; b++ {
		plain[b] = b != '"' && b != '\\'
	}
	return plain
}()

// AppendString appends s as a JSON string. It escapes only what JSON requires, and replaces invalid UTF-8 with U+FFFD.
func AppendString[T string | []byte](dst []byte, s T) []byte {
	return append(appendEscaped(append(dst, '"'), s), '"')
}

func appendEscaped[T string | []byte](dst []byte, s T) []byte {
	copied := 0
	for i := 0; i < len(s); {
		b := s[i]
		if plainASCII[b] {
			i++
			continue
		}
		// Nearly all Chinese text starts with these bytes, after which any two continuation bytes are valid.
		if b >= 0xE1 && b <= 0xEC && i+2 < len(s) && s[i+1]&0xC0 == 0x80 && s[i+2]&0xC0 == 0x80 {
			i += 3
			continue
		}
		if b >= utf8.RuneSelf {
			if _, size := utf8.DecodeRuneInString(string(s[i:min(i+utf8.UTFMax, len(s))])); size > 1 {
				i += size
				continue
			}
		}
		dst = append(dst, s[copied:i]...)
		switch {
		case b == '"' || b == '\\':
			dst = append(dst, '\\', b)
		case b == '\n':
			dst = append(dst, '\\', 'n')
		case b == '\r':
			dst = append(dst, '\\', 'r')
		case b == '\t':
			dst = append(dst, '\\', 't')
		case b < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[b>>4], hexDigits[b&0xF])
		default:
			dst = append(dst, replacement...)
		}
		i++
		copied = i
	}
	return append(dst, s[copied:]...)
}

// Cut returns s as valid UTF-8 of at most maxBytes. If text was dropped, the result ends in "…[cut]",
// or in dots where even that does not fit.
func Cut(s string, maxBytes int) string {
	s = strings.ToValidUTF8(s, replacement)
	if len(s) <= maxBytes {
		return s
	}
	if maxBytes < len(cutMark) {
		return strings.Repeat(".", max(0, min(maxBytes, 3)))
	}
	return markedPrefix(s, maxBytes-len(cutMark))
}

// markedPrefix keeps the whole characters in the first n bytes of s, and marks the cut.
func markedPrefix(s string, n int) string {
	for n > 0 && n < len(s) && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + cutMark
}

// appendCut appends the longest marked prefix of s that takes at most room bytes once encoded.
func appendCut(dst []byte, s string, room int, encode func(dst []byte, s string) []byte) []byte {
	start := len(dst)
	n := sort.Search(min(len(s), room), func(n int) bool {
		dst = encode(dst[:start], markedPrefix(s, n+1))
		return len(dst)-start > room
	})
	return encode(dst[:start], markedPrefix(s, n))
}

// fitString returns s as a JSON string of at most room bytes, cut if need be.
func fitString(s string, room int) []byte {
	if len(s) <= room {
		if whole := AppendString(nil, s); len(whole) <= room {
			return whole
		}
	}
	return appendCut(nil, s, room, AppendString[string])
}

func appendValidUTF8(dst, s []byte) []byte {
	if utf8.Valid(s) {
		return append(dst, s...)
	}
	for _, r := range string(s) {
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}
