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
	"kwdb-mcp-server/hosts/native/catalog"
)

const hintTimeout = 3 * time.Second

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
	if isAboutSyntax := refusal.Code == "42601" || refusal.Code == "42883" || refusal.Code == "0A000"; isAboutSyntax && cat.Dialect == sqltext.KWDB {
		if lacking := cat.Release().Lacks(sql); lacking != "" {
			return lacking
		}
	}
	known := advice.Hint(advice.Failure{Code: refusal.Code, Message: refusal.Message, SQL: sql, Dialect: cat.Dialect})
	match := missingName.FindStringSubmatch(refusal.Message)
	switch {
	case match == nil:
		return known
	case match[1] == "column":
		return strings.TrimSpace(known + " " + columnHint(ctx, cat, sql, match[2]+match[3]))
	case known == "":
		return tableHint(ctx, cat, match[2]+match[3])
	}
	return known
}

func tableHint(ctx context.Context, cat *catalog.Catalog, name string) string {
	entries, err := cat.Tables(ctx, "")
	if err != nil {
		return ""
	}
	if found := schema.Find(entries, name[strings.LastIndexByte(name, '.')+1:]); len(found) > 0 {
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
		if found := spelling.Nearest(name[strings.LastIndexByte(name, '.')+1:], columns, 3); len(found) > 0 {
			near = append(near, schema.QuotedList(found)+" (in "+table.SQLName()+")")
		}
		all = append(all, table.SQLName()+" has "+result.Cut(schema.QuotedList(columns), 400)+".")
	}
	if len(near) > 0 {
		return "Did you mean " + strings.Join(near, " or ") + "?"
	}
	return strings.Join(all, " ")
}
