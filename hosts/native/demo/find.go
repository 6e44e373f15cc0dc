package demo

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// installPatterns are where packages put the server, off PATH. Keep .ci/install-postgres in step.
var installPatterns = []string{
	"/usr/lib/postgresql/*/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/usr/pgsql-*/bin",
}

var errNotInstalled = errors.New("the demo needs PostgreSQL's server, which is not installed: run " +
	"`sudo apt-get install postgresql`, `sudo dnf install postgresql-server` or `brew install postgresql@17`, " +
	"or put the directory that holds initdb on PATH")

// searchDirs lists PATH, then the packages' directories with the newest version first.
func searchDirs() []string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(pattern) // the patterns are well formed
		slices.Reverse(matches)
		dirs = append(dirs, matches...)
	}
	return dirs
}

// findBinaries returns the first directory with every program needed; client packages have only some.
func findBinaries(dirs []string) (string, error) {
	for _, dir := range dirs {
		missing := func(program string) bool {
			_, err := exec.LookPath(filepath.Join(dir, program))
			return err != nil
		}
		if filepath.IsAbs(dir) && !slices.ContainsFunc([]string{"initdb", "postgres", "pg_ctl", "psql"}, missing) {
			return dir, nil
		}
	}
	return "", errNotInstalled
}
