package mcpserver

import (
	"context"
	"errors"
	"fmt"

	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// savesRows reports --undo-dir.
func (s *Server) savesRows() bool { return s.undo != nil }

// saveRows keeps the rows that a write is about to remove or replace: read gives them to the writer's
// Table sinks. notUndone says what undo-write will leave as it is. The id is "" if there were no rows.
// After an error, the write must not run. It needs savesRows.
func (s *Server) saveRows(ctx context.Context, tenant *database.Tenant, notUndone []string, read func(*undo.Writer) error) (id string, err error) {
	defer func() {
		// Only the database's own message is shown of a wrapped refusal, which suits one that the write would get too.
		if refused, ok := database.Refusal(err); ok && !isRejection(err) {
			err = errors.New(refused.Message)
		}
		if err != nil {
			err = fmt.Errorf("nothing was run, as the rows that it would remove or replace could not be saved (--undo-dir): %w", err)
		}
	}()
	owner, err := undo.OwnerOf(ctx, tenant)
	if err != nil {
		return "", err
	}
	writer, err := s.undo.Create(owner, notUndone...)
	if err != nil {
		return "", err
	}
	defer writer.Discard()
	if err := read(writer); err != nil {
		return "", err
	}
	return writer.Commit()
}
