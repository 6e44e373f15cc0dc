package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"kwdb-mcp-server/hosts/native/caller"
)

const maxRefusalBytes = 1 << 10

// OpenExport fetches the file whose link ends in secret/name; size is -1 if it is unknown. It asks the
// link's own server, whatever host the export named, since the headers hold credentials.
func (l *Link) OpenExport(ctx context.Context, secret, name string) (file io.ReadCloser, size int64, err error) {
	for _, part := range []string{secret, name} {
		if part == "." || part == ".." || strings.ContainsAny(part, `/\`) {
			return nil, 0, errors.New("that is not the link of an export")
		}
	}
	address := l.url.JoinPath("..", caller.DownloadPath, url.PathEscape(secret), url.PathEscape(name))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, 0, err
	}
	request.Header = l.header.Clone()
	reply, err := l.client.Do(request)
	if err != nil {
		return nil, 0, fmt.Errorf("%w: %w", ErrUnreachable, errors.Unwrap(err))
	}
	if reply.StatusCode != http.StatusOK {
		defer reply.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(reply.Body, maxRefusalBytes)) // the status says enough without it
		return nil, 0, statusError(reply, bytes.TrimSpace(body))
	}
	return reply.Body, reply.ContentLength, nil
}
