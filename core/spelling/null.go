package spelling

import (
	"slices"
	"strings"
)

var nullWords = []string{"null", "none", "undefined", "nil", "n/a", "<null>", "<none>", "<nil>", "(null)", "(none)"}

// IsNullWord reports text that a model or a client's language writes for no value. Something may really be so named.
func IsNullWord(text string) bool {
	text = strings.TrimSpace(text)
	return slices.ContainsFunc(nullWords, func(word string) bool { return strings.EqualFold(word, text) })
}
