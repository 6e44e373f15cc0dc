package mcpserver

import (
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/hosts/native/catalog"
	"kwdb-mcp-server/hosts/native/internal/cluster"
	"kwdb-mcp-server/hosts/native/internal/diskusage"
)

var checkStorageTool = tool{
	name:        "check-storage",
	description: "The largest tables with retention and oldest row; each store's free space, growth and days until full.",
	failure:     "Storage check failed",
	action:      taking((*Server).checkStorage),
}

type storageArguments struct {
	Database string `arg:"database" help:"Default all"`
}

func (s *Server) checkStorage(ctx context.Context, _ *call, args storageArguments) (*mcp.CallToolResult, error) {
	found, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	name, err := exactDatabaseName(ctx, found, args.Database)
	if err != nil {
		return nil, err
	}
	evidence, err := s.storageEvidence(ctx, found, name)
	if err != nil {
		return nil, err
	}
	return dataResult("storage_inspection", storage.Judge(evidence))
}

func (s *Server) storageEvidence(ctx context.Context, found *catalog.Catalog, databaseName string) (storage.Evidence, error) {
	if found.Dialect == sqltext.PostgreSQL {
		return diskusage.OfPostgres(ctx, found.Tenant)
	}
	session, err := cluster.ReadSession(ctx, found.Tenant)
	if err != nil {
		return storage.Evidence{}, err
	}
	return diskusage.OfKWDB(ctx, found, session, func() cluster.API { return s.clusterAPI(ctx, session) }, databaseName)
}

// exactDatabaseName finds a database as typed. No name gives "".
func exactDatabaseName(ctx context.Context, found *catalog.Catalog, typed string) (string, error) {
	if strings.TrimSpace(typed) == "" {
		return "", nil
	}
	named, err := found.Database(ctx, typed)
	if err == nil && !named.Reachable {
		return "", fmt.Errorf("PostgreSQL shows only the database that is connected to; connect to %q", named.Name)
	}
	return named.Name, err
}

func (s *Server) clusterAPI(ctx context.Context, session cluster.Session) cluster.API {
	client, err := s.admin(ctx)
	if err != nil {
		return cluster.API{Session: session, Err: err}
	}
	return cluster.Open(ctx, client, session)
}
