package main

import (
	"crypto/rand"
	"log/slog"

	"kwdb-mcp-server/hosts/internal/userdir"
)

const tokenFile = "console-token"

// token guards the page. The console prints it, so one that cannot be stored will do.
func token(logger *slog.Logger) string {
	var stored string
	path, err := userdir.Path(tokenFile)
	if err == nil {
		stored, err = userdir.Token(path, logger)
	}
	if err != nil {
		logger.Warn("the token cannot be stored, so a restart will change it", "reason", err.Error())
		return rand.Text()
	}
	return stored
}
