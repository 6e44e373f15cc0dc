package mcpserver

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/spelling"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
)

const (
	hintTimeout         = 3 * time.Second
	maxSuggestedColumns = 3
	maxColumnListBytes  = 400
)

// missingName finds the name in `column "r.x" does not exist`, `column r.x …` and `column "x" of relation …`.
var missingName = regexp.MustCompile(`^(column|relation|table) (?:"(.+?)"|(\S+))(?: of relation .*)? does not exist`)

// hint says how to mend a statement that the database refused, or nothing.
func (s *Server) hint(ctx context.Context, sql string, refusal *pgconn.PgError) string {
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	cat, err := s.catalog(ctx)
	if err != nil {
		return ""
	}
	if isAboutSyntax(refusal) && cat.Dialect == sqltext.KWDB {
		if lacking := cat.Release().Lacks(sql); lacking != "" {
			return lacking
		}
	}
	known := advice.Hint(advice.Failure{Code: refusal.Code, Message: refusal.Message, SQL: sql, Dialect: cat.Dialect})
	match := missingName.FindStringSubmatch(refusal.Message)
	if match == nil {
		return known
	}
	switch kind, name := match[1], match[2]+match[3]; {
	case kind == "column":
		return strings.TrimSpace(known + " " + columnHint(ctx, cat, sql, name))
	case known == "":
		return tableHint(ctx, cat, name)
	}
	return known
}

func isAboutSyntax(refusal *pgconn.PgError) bool {
	const syntaxError, unknownFunction, unsupported = "42601", "42883", "0A000"
	return refusal.Code == syntaxError || refusal.Code == unknownFunction || refusal.Code == unsupported
}

func lastPart(qualifiedName string) string {
	return qualifiedName[strings.LastIndexByte(qualifiedName, '.')+1:]
}

func tableHint(ctx context.Context, cat *catalog.Catalog, name string) string {
	entries, err := cat.Tables(ctx, "")
	if err != nil {
		return ""
	}
	if found := schema.Find(entries, lastPart(name)); len(found) > 0 {
		return "Write it as " + schema.NameList(found) + "."
	}
	if similar := schema.Similar(entries, name); len(similar) > 0 {
		return "Did you mean " + schema.NameList(similar) + "?"
	}
	return "describe-schema lists the tables."
}

func columnHint(ctx context.Context, cat *catalog.Catalog, sql, name string) string {
	tokens, problem := sqltext.Tokenize(sql, cat.Dialect)
	if problem != nil {
		return ""
	}
	tables, err := cat.Referenced(ctx, tokens)
	if err != nil {
		return ""
	}
	var near, all []string
	for _, table := range tables {
		columns := table.ColumnNames()
		if found := spelling.Nearest(lastPart(name), columns, maxSuggestedColumns); len(found) > 0 {
			near = append(near, schema.QuotedList(found)+" (in "+table.SQLName()+")")
		}
		all = append(all, table.SQLName()+" has "+result.Cut(schema.QuotedList(columns), maxColumnListBytes)+".")
	}
	if len(near) > 0 {
		return "Did you mean " + strings.Join(near, " or ") + "?"
	}
	return strings.Join(all, " ")
}
