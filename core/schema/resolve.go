package schema

import (
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/spelling"
	"kwdb-mcp-server/core/sqltext"
)

// Find gives the entries that a name may mean, the connection's own first. The name is as a person
// types it: bare or qualified, with or without quotes, in any case, and perhaps with a dot of its own.
func Find(entries []Entry, typed string) []Entry {
	typed = strings.TrimSpace(typed)
	parts := SplitName(typed)
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		found := matching(entries, func(spelling []string) bool {
			return slices.EqualFunc(spelling, parts, same) || same(strings.Join(spelling, "."), typed)
		})
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// Resolve gives the entry that a name in a statement refers to, as the engine would find it, if the user may use it.
func Resolve(entries []Entry, parts []string) (Entry, bool) {
	for _, e := range matching(entries, func(spelling []string) bool { return slices.Equal(spelling, parts) }) {
		if isInReach := e.Local || len(parts) > 1; isInReach && !e.NotUTF8 && !e.Forbidden {
			return e, true
		}
	}
	return Entry{}, false
}

func matching(entries []Entry, matches func(spelling []string) bool) []Entry {
	var found []Entry
	for _, e := range entries {
		full := []string{e.Database, e.Schema, e.Name}
		matchesEnding := matches(full) || matches(full[1:]) || matches(full[2:])
		matchesWithoutPublic := e.Schema == "public" && matches([]string{e.Database, e.Name})
		if !matchesEnding && !matchesWithoutPublic {
			continue
		}
		if e.Local {
			found = slices.Insert(found, 0, e)
		} else {
			found = append(found, e)
		}
	}
	return found
}

// SplitName cuts a typed name at its dots, outside double quotes or backticks, keeping its case.
func SplitName(typed string) []string {
	for _, quotes := range [][2]string{{"'", "'"}, {"‘", "’"}} {
		if inner, ok := strings.CutPrefix(typed, quotes[0]); ok && strings.HasSuffix(inner, quotes[1]) {
			typed = strings.TrimSuffix(inner, quotes[1])
		}
	}
	typed = strings.NewReplacer("`", `"`, "“", `"`, "”", `"`).Replace(strings.TrimSuffix(typed, ";"))
	var parts []string
	start, quoted := 0, false
	for i, c := range []byte(typed + ".") {
		if c == '"' {
			quoted = !quoted
		}
		if c == '.' && !quoted {
			part := strings.TrimSpace(typed[start:i])
			if len(part) > 1 && part[0] == '"' && part[len(part)-1] == '"' {
				part = strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
			}
			parts, start = append(parts, part), i+1
		}
	}
	if quoted {
		return []string{typed}
	}
	return parts
}

// Similar gives a few entries whose names are near the last part of a typed one.
func Similar(entries []Entry, typed string) []Entry {
	const mostNames, mostEntries = 3, 5
	parts := SplitName(typed)
	all := lists.Map(entries, func(e Entry) string { return e.Name })
	var similar []Entry
	for _, name := range spelling.Nearest(parts[len(parts)-1], all, mostNames) {
		similar = append(similar, matching(entries, func(spelling []string) bool { return len(spelling) == 1 && spelling[0] == name })...)
	}
	return lists.First(similar, mostEntries)
}

// NameList writes the SQL names of the first few entries, for a message.
func NameList(entries []Entry) string {
	const most = 20
	var list []string
	for _, e := range lists.First(entries, most) {
		name := e.SQLName()
		if e.NotUTF8 {
			name += " (" + NotUTF8Reason + ")"
		}
		list = append(list, name)
	}
	if len(entries) > most {
		list = append(list, "…")
	}
	return strings.Join(list, ", ")
}

// FindDatabase finds a database by its name, as typed.
func FindDatabase(databases []Database, typed string) (Database, bool) {
	typed = strings.TrimSpace(typed)
	unquoted := strings.Join(SplitName(typed), ".")
	if exact, ok := lists.Find(databases, func(d Database) bool { return d.Name == typed || sqltext.QuoteName(d.Name) == typed }); ok {
		return exact, true
	}
	return lists.Find(databases, func(d Database) bool { return strings.EqualFold(d.Name, unquoted) })
}

// QuotedList writes names for SQL, separated by commas.
func QuotedList(names []string) string {
	return strings.Join(lists.Map(names, sqltext.QuoteName), ", ")
}

// NewEntry names a table that is yet to be made, from a name as a person types it.
func NewEntry(dialect sqltext.Dialect, typed string) (Entry, error) {
	parts := SplitName(typed)
	if len(parts) == 0 || len(parts) > 3 || slices.Contains(parts, "") {
		return Entry{}, fmt.Errorf("%.100q is not a table's name", typed)
	}
	if !strings.ContainsAny(typed, "\"`") {
		parts = SplitName(strings.ToLower(typed))
	}
	padded := append(make([]string, 3-len(parts)), parts...)
	return Entry{Dialect: dialect, Database: padded[0], Schema: padded[1], Name: padded[2]}, nil
}
