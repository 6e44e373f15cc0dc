package sqltext

import (
	"regexp"
	"strings"
)

const mask = "***"

// passwordWords come before a password: also misspelt or as MySQL has them, since a failed statement is logged too.
const passwordWords = `(?:set\s+password\s+for\s+\S+?\s*=|pas+wo?r?o?d|pwd|passphrase|identified\s+(?:with\s+\w+\s+)?by)`

var passwordWord = regexp.MustCompile(`(?i)secret|` + passwordWords)

// SpeaksOfPassword reports whether a parameter of sql may be a password.
func SpeaksOfPassword(sql string) bool { return passwordWord.MatchString(sql) }

// secretPatterns work on raw text, not tokens, since a statement with an unclosed quote is logged too.
// In each, the group that matched is the secret.
var secretPatterns = []*regexp.Regexp{
	regexp.MustCompile(`(?is)` + passwordWords + `"?(?:\s|=|/\*.*?\*/|--[^\n]*\n)*` +
		`(?:e'((?:[^'\\]|\\.|'\s*')*)|(?:u&)?'((?:[^']|'\s*'|'[^\s;,)'])*)|\$\w*\$(.*?)(?:\$\w*\$|$)|[‘“]([^’”]*))`),
	regexp.MustCompile(`(?is)\b(?:create|alter)\s+(?:user|role)\s[^;']*?\bpassword\s+(?:"([^"]*)|([^\s;'"$‘“/-][^\s;']*)(?:[\s;]|$))`),
	regexp.MustCompile(`(?i)(?:password|secret|secret_access_key|token|account_key)=([^\s&'"$][^\s&'"]*)`),
	regexp.MustCompile(`://[^\s/:@'"]*:([^\s'"]+)@`),
}

// secretSpans finds passwords, and credentials in URLs, as pairs of offsets for one pattern.
func secretSpans(pattern *regexp.Regexp, sql string) (spans [][2]int) {
	for _, match := range pattern.FindAllStringSubmatchIndex(sql, -1) {
		for group := 2; group < len(match); group += 2 {
			if match[group+1] > match[group] {
				spans = append(spans, [2]int{match[group], match[group+1]})
			}
		}
	}
	return spans
}

func mayHoldSecret(sql string) bool {
	lower := lowerASCII(sql)
	for _, sign := range []string{"pass", "pasw", "pwd", "identified", "secret", "token=", "key=", "://"} {
		if strings.Contains(lower, sign) {
			return true
		}
	}
	return false
}

// MaskSecrets hides the passwords in sql, for a log, a history entry or an echo.
func MaskSecrets(sql string) string {
	if !mayHoldSecret(sql) {
		return sql
	}
	for _, pattern := range secretPatterns {
		var masked strings.Builder
		done := 0
		for _, span := range secretSpans(pattern, sql) {
			masked.WriteString(sql[done:span[0]] + mask)
			done = span[1]
		}
		sql = masked.String() + sql[done:]
	}
	return sql
}

// MaskSecretsOf hides sql's passwords in a message about it, which may quote them out of context.
func MaskSecretsOf(sql, message string) string {
	if !mayHoldSecret(sql) {
		return message
	}
	for _, pattern := range secretPatterns {
		for _, span := range secretSpans(pattern, sql) {
			if secret := sql[span[0]:span[1]]; len(secret) > 2 {
				message = strings.ReplaceAll(strings.ReplaceAll(message, secret, mask), strings.ToLower(secret), mask)
			}
		}
	}
	return MaskSecrets(message)
}
