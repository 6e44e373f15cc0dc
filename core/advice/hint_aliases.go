package advice

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// aliasWithoutAS finds a keyword that names an output column with no AS, as in time_bucket(ts, '1h') h.
func aliasWithoutAS(m mistake) string {
	t := m.tokens
	for _, i := range m.lastWordsOfOutputs() {
		if word := t.Word(i); word == strings.ToLower(m.quoted()) && endsValue(t, i-1) {
			return echo("Write AS ", word, ". Keywords, such as the units of time h, d, hour and day, name a column only after AS.")
		}
	}
	return ""
}

// aliasReadAsUnit finds the d of sum(x)/4 d, which KWDB reads as four days.
func aliasReadAsUnit(m mistake) string {
	t := m.tokens
	for _, i := range m.lastWordsOfOutputs() {
		unit := t.Word(i)
		if t.IsSpacedDuration(i-1) && (m.says("interval") || m.quoted() == unit) {
			number := t.Text(i-1, i)
			return echo("KWDB reads ", number+" "+unit+" as a length of time. To name the column, write "+number+" AS "+unit, ": h, d and the other units need AS.")
		}
	}
	return ""
}

// lastWordsOfOutputs lists the words that end an item of a select list, at any depth.
func (m mistake) lastWordsOfOutputs() (words []int) {
	for _, item := range m.tokens.Outputs() {
		if last := item.To - 1; item.Len() > 1 && m.tokens.Keyword(last) != "" {
			words = append(words, last)
		}
	}
	return words
}

// operatorWords need a value after them, so a word that follows is no alias.
var operatorWords = strings.Fields("distinct all and or not is in like ilike between case when then else")

func endsValue(t *sqltext.Tokens, i int) bool {
	if symbol := t.Symbol(i); symbol != 0 {
		return symbol == ')' || symbol == ']'
	}
	return !slices.Contains(operatorWords, t.Keyword(i))
}
