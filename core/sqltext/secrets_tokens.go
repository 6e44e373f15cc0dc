package sqltext

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lazy"
)

// maxQuotedDepth is how far SQL inside strings is followed. An EXECUTE in a DO block is two deep.
const maxQuotedDepth = 4

// secretsInSQL reads text as both engines do, since the caller may not know which will get it. The
// depth is how many strings the text is inside.
func secretsInSQL(text string, depth int) (found []secret, lexes bool) {
	kwdb, _ := Tokenize(text, KWDB)
	postgres, _ := Tokenize(text, PostgreSQL)
	switch {
	case kwdb == nil && postgres == nil:
		return nil, false
	case kwdb == nil:
		return postgres.secrets(depth), true
	case postgres == nil || slices.Equal(kwdb.list, postgres.list):
		return kwdb.secrets(depth), true
	}
	return secretsForBothEngines(kwdb, postgres, depth), true
}

// secretsForBothEngines is for text that the engines cut differently. It hides nothing that either could run.
func secretsForBothEngines(kwdb, postgres *Tokens, depth int) (found []secret) {
	hidden, runs := make([]bool, len(kwdb.sql)), make([]bool, len(kwdb.sql))
	for _, t := range []*Tokens{kwdb, postgres} {
		own := make([]bool, len(t.sql))
		for _, s := range merged(t.secrets(depth)) {
			for at := s.start; at < s.end; at++ {
				own[at], hidden[at] = true, true
			}
		}
		for _, token := range t.list[:t.firstBrokenBitString()] {
			for at := token.start; at < token.end; at++ {
				runs[at] = runs[at] || !own[at]
			}
		}
	}
	for at := range hidden {
		if !hidden[at] || runs[at] {
			continue
		}
		if last := len(found) - 1; last >= 0 && found[last].end == at {
			found[last].end++
		} else {
			found = append(found, secret{at, at + 1})
		}
	}
	return found
}

// firstBrokenBitString is where PostgreSQL would stop at one of KWDB's b'…' with an escape, or Len.
func (t *Tokens) firstBrokenBitString() int {
	for i := range t.Len() {
		if text := t.Text(i, i+1); t.dialect == PostgreSQL && strings.HasPrefix(text, "b'") && strings.Contains(text, `\`) {
			return i
		}
	}
	return t.Len()
}

// secrets finds the passwords that the statements give, and what their strings, names and comments hold.
func (t *Tokens) secrets(depth int) (found []secret) {
	if !t.holdsStatement(depth) { // such as a connection string
		found = credentials(t.lower)
	}
	roleOptions := t.Len() // where those of the present statement begin, if it has any
	definesPipe := false
	previousEnd, urlEnd, passwordEnd := 0, 0, 0
	for i, token := range t.list {
		start, end := t.Span(i)
		found = t.appendCommentSecrets(found, previousEnd, start)
		previousEnd = end
		switch {
		case token.kind == String || token.kind == QuotedName:
			found = t.appendQuotedSecrets(found, i, depth)
		case t.Symbol(i) == ';':
			roleOptions, definesPipe = t.Len(), false
		case t.Words(i, "create", "pipe"), t.Words(i, "alter", "pipe"):
			definesPipe = true
		case definesPipe && t.Symbol(i+1) == '=' && t.IsName(i) && isSecretKey(t.Name(i)): // elsewhere it would be a column
			found = append(found, t.passwordAt(i+2, false)...)
		case t.Symbol(i) == ':' && start >= urlEnd && strings.HasPrefix(t.sql[start:], "://"): // a syntax error, so nothing after it runs
			urlEnd = valueEnd(t.sql, start, "")
			found = appendAt(found, start, credentials(t.lower[start:urlEnd]))
		case t.beginsRoleStatement(i):
			roleOptions = t.Range(i+2, t.Len()).Without("if", "not", "exists").Without("if", "exists").From + 1
		}
		if value, ok := t.passwordAfter(i); ok && start >= passwordEnd {
			isRoleOption := i >= roleOptions && t.Word(i-1) != "set" && t.Symbol(i-1) != '.'
			for _, part := range t.passwordAt(value, isRoleOption) {
				found, passwordEnd = append(found, part), part.end
			}
		}
	}
	return t.appendCommentSecrets(found, previousEnd, len(t.sql))
}

// holdsStatement tells SQL from other text that happens to lex. A block in a string may begin with a label.
func (t *Tokens) holdsStatement(depth int) bool {
	first := 0
	for t.Symbol(first) == ';' {
		first++
	}
	if t.beginsRead(first) || depth > 0 && t.Range(first, t.Len()).Has("begin") {
		return true
	}
	n := inspection{Tokens: t}
	n.checkCommand(t.Range(first, first+1))
	return first < t.Len() && n.kind != KindRefused
}

// betweenQuotes is what lies between the quotes of a string or a quoted name.
func (t *Tokens) betweenQuotes(i int) secret {
	start, end := t.Span(i)
	text := t.sql[start:end]
	if text[0] == '$' {
		tagLength := strings.IndexByte(text[1:], '$') + len("$$")
		return secret{start + tagLength, end - tagLength}
	}
	return secret{start + strings.IndexByte(text, text[len(text)-1]) + 1, end - 1}
}

func (t *Tokens) appendCommentSecrets(found []secret, start, end int) []secret {
	const shortestWithSecret = len("--pwd'x")
	if end-start < shortestWithSecret || !mayHoldSecret(t.lower[start:end]) {
		return found
	}
	return appendAt(found, start, secretsInComments(t.sql[start:end], t.lower[start:end]))
}

// appendQuotedSecrets looks inside a string or a name. A string may be SQL that runs, as in DO, so it is
// read as SQL if it could be.
func (t *Tokens) appendQuotedSecrets(found []secret, i, depth int) []secret {
	inner := t.betweenQuotes(i)
	lower := t.lower[inner.start:inner.end]
	if t.Kind(i) == String && depth < maxQuotedDepth && mayBeSQL(lower) && mayHoldSecret(lower) {
		value, offsets := t.unescaped(i)
		if nested, lexes := secretsInSQL(value, depth+1); lexes {
			for _, s := range nested {
				found = append(found, secret{int(offsets[s.start]), int(offsets[s.end])})
			}
			return found
		}
		for _, match := range oneWordPassword().FindAllStringSubmatchIndex(lower, -1) {
			found = append(found, secret{inner.start + match[2], inner.start + match[3]})
		}
	}
	return appendAt(found, inner.start, credentials(lower))
}

// mayBeSQL spares plain words and URLs from being lexed. Where it is false, the text is at most one
// statement, with no strings, no comments between its words and none of the verbs that matter.
func mayBeSQL(lower string) bool {
	lower = strings.TrimSpace(lower)
	firstWord := lower[:valueEnd(lower, 0, "*$(")]
	switch firstWord {
	case lower:
		return false
	case "create", "alter", "select", "with", "insert", "upsert", "update", "delete", "merge":
		return true
	}
	return strings.ContainsAny(lower, "'$;*")
}

// oneWordPassword is for a string that does not lex. It may still be code, so little is hidden.
var oneWordPassword = lazy.Regexp(passwordIntroducers + `[\s=]+(?:\\?')+([^\s;'\\]+)\\?'`)

// unescaped is the string at i with its quotes and backslashes single, and where each byte of that,
// and its end, stand in the source.
func (t *Tokens) unescaped(i int) (value string, offsets []int32) {
	inner, opener := t.betweenQuotes(i), t.sql[t.list[i].start]
	backslashEscapes := lowerLetter(opener) == 'e' || opener == 'b'
	bytes := make([]byte, 0, inner.end-inner.start)
	offsets = make([]int32, 0, cap(bytes)+1)
	for at := inner.start; at < inner.end; at++ {
		offsets = append(offsets, int32(at))
		switch pair := t.sql[at : at+2]; {
		case pair == "''" && opener != '$', backslashEscapes && (pair == `\'` || pair == `\\`):
			at++
		}
		bytes = append(bytes, t.sql[at])
	}
	return string(bytes), append(offsets, int32(inner.end))
}
