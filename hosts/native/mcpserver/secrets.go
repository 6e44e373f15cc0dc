package mcpserver

import (
	"bytes"
	"encoding/json"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

const (
	mask = "***"
	// minSecretBytes keeps a value such as "a" from being masked wherever it occurs in a message.
	minSecretBytes = 3
	// maxJSONInStrings is how deep JSON is looked for inside strings: a list sent as text may hold a document.
	maxJSONInStrings = 2
	// These bound the work of masking a message, of which only the start is ever shown.
	maxSearchedMessageBytes = 16 << 10
	maxSecretsSoughtInParts = 16
)

// maskedValues is a call's declared arguments other than its statement, without their secrets.
type maskedValues struct {
	byName map[string]json.RawMessage
	// hidden is the strings that were changed.
	hidden []hiddenText
}

type hiddenText struct{ given, shown string }

func (c *call) maskOthers() (m maskedValues) {
	for _, a := range c.tool.arguments {
		value, ok := c.given[a.name]
		if !ok || a.name == statementArgument {
			continue
		}
		if m.byName == nil {
			m.byName = map[string]json.RawMessage{}
		}
		// A statement that speaks of a password may take it as any of its parameters.
		allSecret := a.property.Type == "array" && sqltext.SpeaksOfPassword(c.statement)
		m.byName[a.name] = m.maskJSON(value, allSecret, maxJSONInStrings)
		if allSecret {
			m.byName[a.name] = json.RawMessage(`["` + mask + `"]`)
		}
	}
	return m
}

// maskJSON masks each string of valid JSON in place, at any depth, and leaves every other byte as it is.
func (m *maskedValues) maskJSON(value []byte, allSecret bool, depth int) []byte {
	var masked []byte
	copied, afterPasswordKey := 0, false
	for start, end := nextString(value, 0); start >= 0; start, end = nextString(value, end) {
		var text string
		_ = json.Unmarshal(value[start:end], &text)
		rest, isKey := bytes.CutPrefix(bytes.TrimSpace(value[end:]), []byte(":"))
		if shown := m.maskText(text, !isKey && (allSecret || afterPasswordKey), depth); shown != text {
			masked, copied = result.AppendString(append(masked, value[copied:start]...), shown), end
		}
		afterPasswordKey = isKey && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`)) && sqltext.SpeaksOfPassword(text)
	}
	if masked == nil {
		return value
	}
	return append(masked, value[copied:]...)
}

func (m *maskedValues) maskText(text string, secret bool, depth int) string {
	shown := mask
	if depth > 0 && isJSONListOrObject(text) {
		if inner := m.maskJSON([]byte(text), secret, depth-1); !secret {
			return string(inner)
		}
	} else if !secret {
		shown = sqltext.MaskSecrets(text)
	}
	if shown != text {
		m.hidden = append(m.hidden, hiddenText{text, shown})
	}
	return shown
}

func isJSONListOrObject(text string) bool {
	return strings.IndexAny(strings.TrimSpace(text), "[{") == 0 && json.Valid([]byte(text))
}

// nextString finds the first string of valid JSON at or after from, with its quotes. start is -1 if there is none.
func nextString(value []byte, from int) (start, end int) {
	offset := bytes.IndexByte(value[from:], '"')
	if offset < 0 {
		return -1, -1
	}
	length, _ := result.MeasureJSON(value[from+offset:])
	return from + offset, from + offset + length
}

// maskMessage hides the call's secrets in a message, which may quote an argument whole or in part.
func (c *call) maskMessage(message string) string {
	message = result.Cut(message, maxSearchedMessageBytes)
	for i, text := range c.maskedOthers().hidden {
		if len(text.given) >= minSecretBytes {
			message = strings.ReplaceAll(message, text.given, text.shown)
		}
		if i < maxSecretsSoughtInParts {
			message = sqltext.MaskSecretsOf(text.given, message)
		}
	}
	if c.maskedSQL() != c.statement {
		message = sqltext.MaskSecretsOf(c.statement, message)
	}
	return sqltext.MaskSecrets(message)
}
