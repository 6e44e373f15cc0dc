package ws

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"

	"kwdb-mcp-server/hosts/native/remote"
)

// download passes on an exported file, because a browser's link cannot carry the server's token.
func (c *Console) download(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	file, size, err := c.server.link.OpenExport(r.Context(), r.PathValue("secret"), name)
	if err != nil {
		code := http.StatusBadGateway
		if refusal, ok := errors.AsType[*remote.StatusError](err); ok && refusal.Code == http.StatusNotFound {
			code = http.StatusNotFound
		}
		http.Error(w, err.Error(), code)
		return
	}
	defer file.Close()
	// Whatever the server sends is saved, and never shown as a page of the console's origin.
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	if size >= 0 {
		w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	}
	if _, err := io.Copy(w, file); err != nil {
		panic(http.ErrAbortHandler) // so that the browser does not take half a file for the whole
	}
}
