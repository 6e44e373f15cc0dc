package sqltext

import (
	"cmp"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lazy"
)

const mask = "***"

var passwordWord = lazy.Regexp(`(?i)secret|` + passwordIntroducers)

// SpeaksOfPassword reports whether a parameter of sql may be a password.
func SpeaksOfPassword(sql string) bool {
	lower := lowerASCII(sql)
	if strings.Contains(lower, "pipe") && strings.Contains(lower, "sink") { // whose address may hold one
		return true
	}
	return (mayNamePassword(lower) || strings.Contains(lower, "secret")) && passwordWord().MatchString(sql)
}

// MaskSecrets hides the passwords in sql, for a log, a history entry or an echo. It also takes text that is
// not SQL, such as a URL. Where sql could run, on either engine, nothing but the secrets changes.
func MaskSecrets(sql string) string { return masked(sql, secretsIn(sql)) }

// MaskSecretsOf hides sql's passwords in a message about it, which may quote them out of context.
func MaskSecretsOf(sql, message string) string {
	const shortestMaskable = 3 // a shorter one cannot be told from a part of the message's own words
	secrets := secretsIn(sql)
	if len(secrets) == 0 && !mayNamePassword(lowerASCII(sql)) && !strings.Contains(sql, "://") {
		return message
	}
	for _, s := range secrets {
		if written := sql[s.start:s.end]; len(written) >= shortestMaskable {
			for _, form := range [...]string{written, strings.ToLower(written), strings.ReplaceAll(written, "''", "'")} {
				message = strings.ReplaceAll(message, form, mask)
			}
		}
	}
	return masked(message, merged(secretsInProse(message, lowerASCII(message))))
}

// secretsIn gives the secrets of a whole text, in order.
func secretsIn(text string) []secret {
	lower := lowerASCII(text)
	if !mayHoldSecret(lower) {
		return nil
	}
	found, lexes := secretsInSQL(text, 0)
	if !lexes {
		found = secretsInProse(text, lower)
	}
	return merged(found)
}

// secret is the bytes [start, end) of a text.
type secret struct{ start, end int }

// appendAt adds secrets that were found in a part of the text that begins at offset.
func appendAt(all []secret, offset int, found []secret) []secret {
	for _, s := range found {
		all = append(all, secret{offset + s.start, offset + s.end})
	}
	return all
}

// merged sorts secrets, joins those that touch, and drops the empty ones.
func merged(secrets []secret) []secret {
	slices.SortFunc(secrets, func(a, b secret) int { return cmp.Compare(a.start, b.start) })
	kept := secrets[:0]
	for _, s := range secrets {
		if last := len(kept) - 1; last >= 0 && s.start <= kept[last].end {
			kept[last].end = max(kept[last].end, s.end)
		} else if s.start < s.end {
			kept = append(kept, s)
		}
	}
	return kept
}

func masked(text string, secrets []secret) string {
	if len(secrets) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for _, s := range secrets {
		out.WriteString(text[done:s.start])
		out.WriteString(mask)
		done = s.end
	}
	out.WriteString(text[done:])
	return out.String()
}
