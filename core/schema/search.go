package schema

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const maxSearchTerms = 8

// Terms are the lower-case words of a search.
type Terms []string

// ParseTerms cuts a search into words. Wildcards and quotes only separate them.
func ParseTerms(search string) Terms {
	return firstFew(strings.FieldsFunc(strings.ToLower(search), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("%*,，;\"'`“”", r)
	}), maxSearchTerms)
}

// Pattern is a regular expression for any of the terms, which both engines read alike.
func (terms Terms) Pattern() string {
	quoted := make([]string, len(terms))
	for i, term := range terms {
		quoted[i] = regexp.QuoteMeta(term)
	}
	return strings.Join(quoted, "|")
}

// ColumnHit is a column whose name or comment holds a term.
type ColumnHit struct {
	Database, Schema, Table string
	Name, Comment           string
}

// Matches is a page of a search's results.
type Matches struct {
	Tables []Listed `json:"matches"`
	Page
}

// Search ranks the tables that hold any term: more terms first, then a name before a comment or column.
func Search(entries []Entry, hits []ColumnHit, terms Terms, offset, maxBytes int) Matches {
	byTable := map[[3]string][]ColumnHit{}
	for _, hit := range hits {
		key := [3]string{hit.Database, hit.Schema, hit.Table}
		byTable[key] = append(byTable[key], hit)
	}
	type scored struct {
		Listed
		score int
	}
	var found []scored
	for _, e := range entries {
		match := scored{Listed: e.listed()}
		var columns strings.Builder
		for _, hit := range byTable[[3]string{e.Database, e.Schema, e.Name}] {
			columns.WriteString(hit.Name + " " + hit.Comment + " ")
			match.Columns = firstFew(append(match.Columns, hit.Name), 8)
		}
		for _, term := range terms {
			match.score += scoreTerm(term, e, columns.String())
		}
		if match.score > 0 {
			found = append(found, match)
		}
	}
	slices.SortStableFunc(found, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	shown, page := PageOf(found, offset, maxBytes, "matches")
	matches := Matches{make([]Listed, len(shown)), page}
	for i, match := range shown {
		matches.Tables[i] = match.Listed
	}
	return matches
}

func scoreTerm(term string, e Entry, columns string) int {
	holds := func(text string) bool { return strings.Contains(strings.ToLower(text), term) }
	switch {
	case strings.EqualFold(e.Name, term):
		return 104
	case holds(e.Name):
		return 103
	case holds(e.Comment):
		return 102
	case holds(columns):
		return 101
	case holds(e.SQLName()):
		return 100
	}
	return 0
}
