package schema

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"kwdb-mcp-server/core/internal/lists"
)

const (
	maxSearchTerms = 8
	// maxMatchingParts bounds the columns, and the partitions, that a match names.
	maxMatchingParts = 8
)

// A term scores by the best place that holds it. Holding one more term outweighs any places.
const (
	inQualifier = 100 + iota
	inColumnOrPartition
	inComment
	inName
	isName
)

// Terms are the lower-case words of a search.
type Terms []string

// ParseTerms cuts a search into words. Wildcards and quotes only separate them.
func ParseTerms(search string) Terms {
	return lists.First(strings.FieldsFunc(strings.ToLower(search), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("%*,，;\"'`“”", r)
	}), maxSearchTerms)
}

// Pattern is a regular expression for any of the terms, which both engines read alike.
func (terms Terms) Pattern() string {
	return strings.Join(lists.Map(terms, regexp.QuoteMeta), "|")
}

func (terms Terms) anyIn(text string) bool {
	return slices.ContainsFunc(terms, func(term string) bool { return holds(text, term) })
}

func holds(text, term string) bool { return strings.Contains(strings.ToLower(text), term) }

// ColumnHit is a column whose name or comment may hold a term.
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
// A partition that holds one counts for its table.
func Search(entries []Entry, hits []ColumnHit, terms Terms, offset, maxBytes int) Matches {
	columns := map[tableKey][]ColumnHit{}
	for _, hit := range hits {
		if key := (tableKey{hit.Database, hit.Schema, hit.Table}); terms.anyIn(hit.Name + " " + hit.Comment) {
			columns[key] = append(columns[key], hit)
		}
	}
	var found []scored
	owners, partitions := partitionsByOwner(entries)
	for _, e := range owners {
		if match := terms.match(e, columns[e.key()], partitions[e.key()]); match.score > 0 {
			found = append(found, match)
		}
	}
	slices.SortStableFunc(found, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	shown, page := PageOf(found, offset, maxBytes, "matches")
	return Matches{lists.Map(shown, func(match scored) Listed { return match.Listed }), page}
}

type scored struct {
	Listed
	score int
}

func (terms Terms) match(e Entry, columns []ColumnHit, partitions []Entry) scored {
	match := scored{Listed: e.listed()}
	var parts strings.Builder
	for _, column := range columns {
		parts.WriteString(column.Name + " " + column.Comment + " ")
		match.Columns = lists.First(append(match.Columns, column.Name), maxMatchingParts)
	}
	// Partitions are mostly named after their table, so only a term that the table lacks picks some out.
	lacking := Terms(lists.Filter(terms, func(term string) bool { return scoreTerm(term, e, parts.String()) == 0 }))
	for _, partition := range partitions {
		if text := partition.SQLName() + " " + partition.Comment + " "; lacking.anyIn(text) {
			parts.WriteString(text)
			match.MatchingPartitions = lists.First(append(match.MatchingPartitions, partition.SQLName()), maxMatchingParts)
		}
	}
	for _, term := range terms {
		match.score += scoreTerm(term, e, parts.String())
	}
	return match
}

func scoreTerm(term string, e Entry, parts string) int {
	switch {
	case strings.EqualFold(e.Name, term):
		return isName
	case holds(e.Name, term):
		return inName
	case holds(e.Comment, term):
		return inComment
	case holds(parts, term):
		return inColumnOrPartition
	case holds(e.SQLName(), term):
		return inQualifier
	}
	return 0
}
