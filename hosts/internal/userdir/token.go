package userdir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// usableToken is too long to guess, and needs no escaping in a URL or a header.
var usableToken = regexp.MustCompile(`^[\w-]{20,200}$`)

// errUnusableToken marks a stored token that must be replaced.
var errUnusableToken = errors.New("the stored token is unusable")

// Token gives the secret in the file at path, which it makes for the user alone if need be. It is the same at
// every start, so that clients' saved configurations keep working.
func Token(path string, logger *slog.Logger) (string, error) {
	stored, err := readToken(path)
	switch {
	case errors.Is(err, errUnusableToken):
		logger.Warn("making a new token: give clients the new configuration", "file", path, "reason", err.Error())
		err = writeToken(path, os.Rename)
	case errors.Is(err, fs.ErrNotExist):
		// A link, unlike a rename, leaves in place the token of a process that starts at the same moment.
		if err = writeToken(path, os.Link); errors.Is(err, fs.ErrExist) {
			err = nil
		}
	default:
		return stored, err
	}
	if err != nil {
		return "", err
	}
	return readToken(path)
}

func readToken(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	// Windows has no such bits, and keeps other users out of the profile.
	if othersHaveAccess := info.Mode().Perm()&0o077 != 0; othersHaveAccess && runtime.GOOS != "windows" {
		return "", fmt.Errorf("%w: other users have access to its file", errUnusableToken)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	stored := strings.TrimSpace(string(content))
	if !usableToken.MatchString(stored) {
		return "", fmt.Errorf("%w: it must be 20 to 200 letters, digits, - and _", errUnusableToken)
	}
	return stored, nil
}

// writeToken has publish give a finished file its name, so that no process reads half of one.
func writeToken(path string, publish func(draft, path string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*") // for the user alone
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, rand.Text())
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return publish(draft.Name(), path)
}
