package mcpserver

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/spelling"
)

// nullRule says what becomes of a word such as "null" or "None" in an optional text. Without one the word is
// looked up as any name is, since something may be so named, and a failure says to leave the argument out.
type nullRule string

const (
	// nullIsTold is for an argument that takes any text, so that a success must say how the word was taken.
	nullIsTold nullRule = "told"
	// nullIsRefused is for one with which the word would succeed, and do harm.
	nullIsRefused nullRule = "refused"
	// nullIsAbsent is for one that takes no text, in a tool that does not write.
	nullIsAbsent nullRule = "absent"
	// nullIsData is for one whose values are the data's own.
	nullIsData nullRule = "data"
)

// nullWordIn is the word that was given for an optional argument, alone or in a list, or "".
func (c *call) nullWordIn(a argument) string {
	const maxBytes = 200
	raw := c.given[a.name]
	if a.required || len(raw) == 0 || len(raw) > maxBytes || c.nullRuleOf(a) == nullIsData {
		return ""
	}
	texts := []string{""}
	if json.Unmarshal(raw, &texts[0]) != nil && (!a.takesText || json.Unmarshal(raw, &texts) != nil) {
		return ""
	}
	if at := slices.IndexFunc(texts, spelling.IsNullWord); at >= 0 {
		return strings.TrimSpace(texts[at])
	}
	return ""
}

// nullRuleOf does not guess for a write, whose arguments may be what holds it back.
func (c *call) nullRuleOf(a argument) nullRule {
	if !a.takesText && !c.tool.writes {
		return nullIsAbsent
	}
	return a.onNull
}

// nullWordsNotice goes with the call's answer. It is empty if no such word can have changed that.
func (c *call) nullWordsNotice(failed bool) string {
	var named []string
	for _, a := range c.tool.arguments {
		if rule := c.nullRuleOf(a); rule == nullIsTold || failed && rule != nullIsAbsent {
			if word := c.nullWordIn(a); word != "" {
				named = append(named, fmt.Sprintf("%s: %q", a.name, word))
			}
		}
	}
	if named == nil {
		return ""
	}
	return fmt.Sprintf("Taken as text: %s. To give an argument no value, leave it out.", strings.Join(named, ", "))
}
