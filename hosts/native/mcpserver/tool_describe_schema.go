package mcpserver

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/internal/catalog"
)

var describeSchemaTool = tool{
	name: "describe-schema",
	description: "Start here. With no arguments: every database and its tables. " +
		"With table: columns, tags, keys, time range, devices and example queries. With search: tables by name, column or comment.",
	failure: "Schema error",
	action:  actionOf((*Server).describeSchema),
}

type describeArguments struct {
	Database string `arg:"database" manual:"Only this one"`
	Table    string `arg:"table" manual:"Bare or qualified; found in any database"`
	Search   string `arg:"search" manual:"Words to find" null:"told"`
	Offset   int    `arg:"offset" manual:"next_offset of the previous page"`
}

func (s *Server) describeSchema(ctx context.Context, _ *call, args describeArguments) (*mcp.CallToolResult, error) {
	return resultOrError(s.schemaEnvelope(ctx, args))
}

func (s *Server) schemaEnvelope(ctx context.Context, args describeArguments) ([]byte, error) {
	cat, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	scope, err := scopeOf(ctx, cat, args.Database)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(args.Table) != "" {
		return s.describeTable(ctx, cat, scope.Name, args.Table, args.Offset, schema.PageBytes)
	}
	entries, err := cat.Tables(ctx, scope.Name)
	if err != nil {
		return nil, err
	}
	if terms := schema.ParseTerms(args.Search); len(terms) > 0 {
		hits, err := cat.SearchColumns(ctx, terms)
		if err != nil {
			return nil, err
		}
		return s.fittedPage("matches", schema.PageBytes, func(pageBytes int) ([]byte, error) {
			return result.Envelope("schema_search", schema.Search(entries, hits, terms, args.Offset, pageBytes))
		})
	}
	databases := []schema.Database{scope}
	if scope.Name == "" {
		if databases, err = cat.Databases(ctx); err != nil {
			return nil, err
		}
	}
	return s.fittedPage("databases", schema.PageBytes, func(pageBytes int) ([]byte, error) {
		return result.Envelope("schema_overview", schema.NewOverview(databases, entries, args.Offset, pageBytes))
	})
}

// timeForOneLook bounds each of Measure's three looks at the data, so that the description outlives them all.
func (s *Server) timeForOneLook() time.Duration { return min(2*time.Second, s.options.QueryTimeout/5) }

// scopeOf finds the database that a caller named. The zero value, for no name, means all of them.
func scopeOf(ctx context.Context, cat *catalog.Catalog, name string) (schema.Database, error) {
	if strings.TrimSpace(name) == "" {
		return schema.Database{}, nil
	}
	scope, err := cat.Database(ctx, name)
	if err == nil && !scope.Reachable {
		err = fmt.Errorf("on PostgreSQL a connection sees only its own database; connect to %q to look into it", scope.Name)
	}
	return scope, err
}

func (s *Server) describeTable(ctx context.Context, cat *catalog.Catalog, databaseName, name string, offset, columnBytes int) ([]byte, error) {
	entry, namesakes, err := cat.Find(ctx, databaseName, name)
	if err != nil {
		return nil, err
	}
	table, err := cat.Describe(ctx, entry)
	if err != nil {
		return nil, err
	}
	if err := cat.AddStreams(ctx, table); err != nil {
		return nil, err
	}
	cat.Measure(ctx, table, s.timeForOneLook())
	return s.fittedPage("columns", columnBytes, func(pageBytes int) ([]byte, error) {
		description := table.Describe(offset, pageBytes)
		description.Namesakes = schema.NameList(namesakes)
		return result.Envelope("table_schema", description)
	})
}
