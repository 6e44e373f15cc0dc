package mcpserver

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/diagnose"
)

var checkStorageTool = tool{
	name:        "check-storage",
	description: "The largest tables with retention and oldest row; each store's free space, growth and days until full.",
	failure:     "Storage check failed",
	action:      actionOf((*Server).checkStorage),
}

type storageArguments struct {
	Database string `arg:"database" manual:"Default all"`
}

func (s *Server) checkStorage(ctx context.Context, _ *call, args storageArguments) (*mcp.CallToolResult, error) {
	cat, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	scope, err := scopeOf(ctx, cat, args.Database)
	if err != nil {
		return nil, err
	}
	evidence, err := s.storageEvidence(ctx, cat, scope.Name)
	if err != nil {
		return nil, err
	}
	return dataResult("storage_inspection", storage.Judge(evidence))
}

func (s *Server) storageEvidence(ctx context.Context, cat *catalog.Catalog, databaseName string) (storage.Evidence, error) {
	if cat.Dialect == sqltext.PostgreSQL {
		return diagnose.StorageOfPostgres(ctx, cat)
	}
	session, err := diagnose.ReadSession(ctx, cat.Tenant)
	if err != nil {
		return storage.Evidence{}, err
	}
	return diagnose.StorageOfKWDB(ctx, cat, session, func() diagnose.ClusterAPI { return s.clusterAPI(ctx, session) }, databaseName)
}

func (s *Server) clusterAPI(ctx context.Context, session diagnose.Session) diagnose.ClusterAPI {
	client, err := s.admin(ctx)
	if err != nil {
		return diagnose.ClusterAPI{Session: session, Err: err}
	}
	return diagnose.OpenClusterAPI(ctx, client, session)
}
