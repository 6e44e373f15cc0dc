package sqltext

import (
	"regexp"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lazy"
)

// This file finds secrets without tokens. Each lower is the text with its ASCII letters in lower case.

const (
	// passwordNames are also misspelt, since a failed statement is logged too.
	passwordNames = `(?:pas+wo?r?o?d|pwd|passphrase)`
	// passwordIntroducers add MySQL's forms.
	passwordIntroducers = `(?:set\s+password\s+for\s+\S+?\s*=|` + passwordNames + `|identified\s+(?:with\s+\w+\s+)?by)`
)

// secretKeys end the name of a setting whose value is a secret, in a URL or a connection string.
var secretKeys = []string{"password", "secret", "secret_access_key", "token", "account_key",
	"client_key", "private_key", "secret_key", "api_key", "credentials"}

// passwordFragments are quicker to find than passwordIntroducers, each of which holds one.
var passwordFragments = []string{"ssw", "asw", "pwd", "passphrase", "identified"}

func mayNamePassword(lower string) bool {
	return slices.ContainsFunc(passwordFragments, func(sign string) bool { return strings.Contains(lower, sign) })
}

// mayHoldSecret is the cheap test that spares most texts from being lexed.
func mayHoldSecret(lower string) bool {
	return mayNamePassword(lower) || len(credentials(lower)) > 0 || strings.Contains(lower, "pipe")
}

func isSecretKey(name string) bool {
	return slices.ContainsFunc(secretKeys, func(key string) bool { return strings.HasSuffix(name, key) })
}

// nextSecretSetting is where the value of the next setting with one of secretKeys begins, or -1.
func nextSecretSetting(lower string, from int) int {
	for {
		equals := strings.IndexByte(lower[from:], '=')
		if equals < 0 {
			return -1
		}
		before := lower[:from+equals]
		from += equals + 1
		if isSecretKey(before) {
			return from
		}
	}
}

// valueEnd is the first space, quote or one of stops from start on, or the end of the text.
func valueEnd(text string, start int, stops string) int {
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case isWordStart(c): // most are, and none is a stop
		case c <= ' ', c == '\'', c == '"', strings.IndexByte(stops, c) >= 0:
			return i
		}
	}
	return len(text)
}

// credentials finds the passwords of URLs, and the values of settings such as token=abc.
func credentials(lower string) (found []secret) {
	for at := 0; ; {
		scheme := strings.Index(lower[at:], "://")
		if scheme < 0 {
			break
		}
		var password secret
		if password, at = urlPassword(lower, at+scheme+len("://")); password.start < password.end {
			found = append(found, password)
		}
	}
	for start := nextSecretSetting(lower, 0); start >= 0; {
		end := valueEnd(lower, start, "&")
		if rest := lower[start:]; strings.HasPrefix(rest, "-----begin") { // a key in PEM holds spaces and line breaks
			end = start + strings.IndexAny(rest+"&", `&;'"`)
		}
		isPlaceholder := end > start+1 && lower[start] == '$' && isDigit(lower[start+1])
		if !isPlaceholder {
			found = append(found, secret{start, end})
		}
		start = nextSecretSetting(lower, end)
	}
	return found
}

// urlPassword reads what follows a URL's "://", and says where to look for the next URL. The password
// is empty if there is none. People leave its / and @ unescaped, so it may hold them.
func urlPassword(text string, authority int) (password secret, next int) {
	colon := valueEnd(text, authority, ":/@[")
	if strings.HasPrefix(text[colon:], "@") { // the user may be an e-mail address
		colon = valueEnd(text, colon, ":/[")
	}
	if !strings.HasPrefix(text[colon:], ":") {
		return secret{}, colon
	}
	start := colon + 1
	if beginsWithPort(text[start:]) {
		return secret{}, start
	}
	firstAt := valueEnd(text, start, "@")
	if !strings.HasPrefix(text[firstAt:], "@") {
		return secret{}, firstAt
	}
	hostEnd := valueEnd(text, firstAt, "/")
	end := strings.LastIndexByte(text[:hostEnd], '@')
	return secret{start, end}, end
}

func beginsWithPort(text string) bool {
	afterDigits := strings.TrimLeft(text, "0123456789")
	return len(afterDigits) < len(text) && afterDigits != "" && strings.IndexByte("/?,", afterDigits[0]) >= 0
}

// In each of these, the group that matched is the password. A quote may be unclosed, or hold a stray one.
var (
	quotedPassword = lazy.Regexp(`(?is)` + passwordIntroducers + `(?:` +
		`(?:"|[\s=(]|/\*[^*]*\*/|--[^\n-]*\n)+` + `(?:[eb]'((?:[^'\\]|\\.|'\s*')*)|(?:u&|n|x)?'(` + stringWithStrayQuotes + `)|\$\w*\$(.*?)(?:\$\w*\$|$))` +
		`|'([^\s;,)']` + stringWithStrayQuotes + `)` + // with no space, the quote may well close a string such as 'reset_password'
		`|[\s=(]*[‘“]([^’”]*))`)
	barePassword = lazy.Regexp(`(?is)\b(?:create|alter)\s+(?:user|role)\s[^;']*?\bpassword\s+` +
		"(?:\"([^\"]*)|`([^`]*)|" + `([^\s;'"$‘“/(-][^\s;']*)(?:[\s;]|$))`)
)

const stringWithStrayQuotes = `(?:[^']|'\s*'|'[^\s;,)'])*`

// secretsInProse is for text that cannot run: a message, a comment, or SQL that does not lex. It would
// rather hide too much.
func secretsInProse(text, lower string) []secret {
	found := credentials(lower)
	if !mayNamePassword(lower) {
		return found
	}
	for _, pattern := range []*regexp.Regexp{quotedPassword(), barePassword()} {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			for group := 2; group < len(match); group += 2 {
				if match[group] >= 0 {
					found = append(found, secret{match[group], match[group+1]})
				}
			}
		}
	}
	return found
}

var commentMarks = lazy.Regexp(`/\*|\*/|[\r\n]`)

// secretsInComments never reaches over a comment's end, which would make the SQL after it look like a comment.
func secretsInComments(text, lower string) (found []secret) {
	start := 0
	for _, mark := range append(commentMarks().FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		found = appendAt(found, start, secretsInProse(text[start:mark[0]], lower[start:mark[0]]))
		start = mark[1]
	}
	return found
}
