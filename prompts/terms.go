package prompts

import (
	"strings"
	"unicode"

	"kwdb-mcp-server/core/spelling"
)

const stopWords = " a an and are as at be by can do does for from how i in is it its kwdb me my of on or should that the this to what when which why with you "

// runs cuts text into lower-case words or identifiers, and unbroken stretches of Chinese.
func runs(text string) []string {
	var spaced strings.Builder
	wasChinese := false
	for _, r := range spelling.ASCIIForms(text) {
		if inWord := r == '_' || r == '.' || unicode.IsLetter(r) || unicode.IsDigit(r); !inWord && !isChinese(r) {
			r = ' '
		}
		if isChinese(r) != wasChinese {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		wasChinese = isChinese(r)
	}
	return strings.Fields(spaced.String())
}

func isChinese(r rune) bool { return unicode.Is(unicode.Han, r) }

// terms cuts text into what the index matches: stemmed words, identifiers both whole and in parts, and
// overlapping pairs of Chinese characters, since Chinese has no spaces to cut at.
func terms(text string) []string {
	var found []string
	for _, run := range runs(text) {
		if strings.ContainsFunc(run, isChinese) {
			found = appendPairs(found, []rune(run))
		} else {
			found = appendWord(found, run)
		}
	}
	return found
}

func appendWord(found []string, word string) []string {
	parts := strings.FieldsFunc(word, func(r rune) bool { return r == '_' || r == '.' })
	if len(parts) > 1 {
		found = append(found, strings.Trim(word, "._"))
	}
	for _, part := range parts {
		if !strings.Contains(stopWords, " "+part+" ") {
			found = append(found, stem(part))
		}
	}
	return found
}

func appendPairs(found []string, chinese []rune) []string {
	if len(chinese) == 1 {
		return append(found, string(chinese))
	}
	for i := range len(chinese) - 1 {
		found = append(found, string(chinese[i:i+2]))
	}
	return found
}

// stem maps the common forms of an English word to one string, which need not be a word.
func stem(word string) string {
	for _, suffix := range []string{"s", "ing", "ed", "ation", "ion", "e", "at", "y", "i"} {
		if rest, ok := strings.CutSuffix(word, suffix); ok && len(rest) >= 3 {
			word = rest
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] && unicode.IsLetter(rune(word[n-1])) {
		return word[:n-1] // dropped, drop
	}
	return word
}
