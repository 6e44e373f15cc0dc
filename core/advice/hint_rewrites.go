package advice

import (
	"slices"
	"strings"
	"unicode"

	"kwdb-mcp-server/core/sqltext"
)

const syntaxError = "42601"

// lookalikes are punctuation that both engines read as part of a name, each with its ASCII form.
var lookalikes = strings.NewReplacer("，", ",", "（", "(", "）", ")", "；", ";", "＝", "=", "＊", "*", "＜", "<", "＞", ">",
	"。", ".")

func fullWidthPunctuation(m mistake) string {
	for i := range m.tokens.Len() {
		for _, r := range m.tokens.Word(i) {
			// The mark may be a true part of another name, so the error must be about it or about the grammar.
			mark := string(r)
			isLookalike := r > unicode.MaxASCII && lookalikes.Replace(mark) != mark
			if isLookalike && (m.Code == syntaxError || m.says(mark)) {
				return "The SQL has " + mark + " where it needs the ASCII " + lookalikes.Replace(mark) +
					" mark. Retype all full-width punctuation outside strings in ASCII."
			}
		}
	}
	return ""
}

// requoteString recognises "text" where a value is likelier than a column.
func requoteString(m mistake) string {
	t, name := m.tokens, m.quoted()
	for i := range t.Len() {
		if t.Kind(i) != sqltext.QuotedName || t.Name(i) != name || t.Symbol(i+1) == '.' {
			continue
		}
		listed := t.Symbol(i-1) == '(' && t.Word(i-2) == "in"
		inserted := (t.Symbol(i-1) == '(' || t.Symbol(i-1) == ',') && t.Word(0) == "insert" && t.Find(0, i, "values") < i
		compared := strings.IndexByte("=<>", t.Symbol(i-1)) >= 0 || t.Word(i-1) == "like" || t.Word(i-1) == "ilike"
		if listed || inserted || compared {
			return echo("Double quotes make a name. If this is text, write ", sqltext.QuoteString(name), ".")
		}
	}
	return ""
}

// nameLikeKeywords are reserved on KWDB, and are what people call their columns.
var nameLikeKeywords = strings.Fields("tag tags attribute attributes comment sample fill compress index family encode found user desc")

func quoteKeyword(m mistake) string {
	word := strings.ToLower(m.quoted())
	if !slices.Contains(nameLikeKeywords, word) {
		return ""
	}
	return word + " is a reserved word in KWDB. As a name it needs double quotes: " + sqltext.QuoteName(word) + "."
}

func replaceFunction(m mistake) string {
	_, call, _ := strings.Cut(m.message, "unknown function: ")
	name, _, _ := strings.Cut(call, "(")
	for _, f := range foreignFunctions {
		if slices.Contains(strings.Fields(f.names), name) {
			return f.hint
		}
	}
	return ""
}

// durationOnPostgres finds a literal such as 1h.
func durationOnPostgres(m mistake) string {
	literal := strings.ToLower(m.quoted())
	if width := bucketWidth(literal); width != "" && !strings.HasPrefix(literal, "'") {
		return echo("Bare durations need KWDB, and this is PostgreSQL. Write INTERVAL ", width, ".")
	}
	return ""
}

func bucketOnPostgres(m mistake) string {
	for _, i := range m.find("time_bucket (") {
		arguments := m.arguments(i)
		if len(arguments) != 2 {
			continue
		}
		if bucketWidth(arguments[0]) != "" {
			slices.Reverse(arguments)
		}
		width := bucketWidth(arguments[1])
		isMonthsOrYears := strings.HasSuffix(width, "mon'") || strings.HasSuffix(width, "y'") // which date_bin refuses
		if width != "" && !isMonthsOrYears {
			return echo("This is PostgreSQL, and time_bucket needs KWDB. Write ", "date_bin("+width+", "+arguments[0]+", '2001-01-01')", ".")
		}
	}
	return ""
}
