// Package userdir is the directory in which the server and the console keep a user's own files.
package userdir

import (
	"os"
	"path/filepath"
)

const directoryName = "kwdb-mcp-server"

// Path is where name belongs in the directory. It creates nothing, and fails if the user has no home.
func Path(name string) (string, error) {
	configuration, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(configuration, directoryName, name), nil
}
