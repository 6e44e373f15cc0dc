package mcpserver

import (
	"context"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/internal/database"
)

var pingDatabaseTool = tool{
	name:        "ping-database",
	description: "For the console: whether the database can still be reached.",
	failure:     "Ping failed",
	unlisted:    true,
	unrecorded:  true,
	unlimited:   true, // an open console repeats it, and would use up the rate of the assistant that it watches
	action:      actionOf((*Server).pingDatabase),
}

func (s *Server) pingDatabase(ctx context.Context, _ *call, _ struct{}) (*mcp.CallToolResult, error) {
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, err
	}
	if !tenant.HasConnected() { // else passwords could be tried past --rate-limit
		return nil, errors.New("no call has reached this database yet")
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	var answer struct {
		Unreachable string `json:"unreachable,omitempty"`
	}
	err = tenant.Ping(ctx)
	if failure, ok := errors.AsType[*database.ConnectError](err); ok {
		answer.Unreachable, err = result.Cut(failure.Error(), maxFailurePart), nil
	}
	if err != nil {
		return nil, err
	}
	return dataResult("database_ping", answer)
}
