package transport

import (
	"context"
	"mime"
	"net/http"
	"os"
	"path"
)

// Exports opens the files that callers have exported.
type Exports interface {
	// OpenExport fails unless the file belongs to the caller that ctx carries.
	OpenExport(ctx context.Context, secret, name string) (*os.File, error)
}

var contentTypes = map[string]string{
	".csv":   "text/csv; charset=utf-8",
	".jsonl": "application/jsonl",
	".png":   "image/png",
	".xlsx":  "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

// serveExport answers alike for another's file and for none.
func serveExport(exports Exports) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("name")
		file, err := exports.OpenExport(r.Context(), r.PathValue("secret"), name)
		if err != nil {
			http.Error(w, "no such export: send the token and the X-Database-URI that made it; a link ends when the server restarts", http.StatusNotFound)
			return
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			http.Error(w, "the export cannot be read", http.StatusInternalServerError)
			return
		}
		header := w.Header()
		header.Set("Content-Type", contentTypes[path.Ext(name)])
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "private, no-store")
		header.Add("Access-Control-Expose-Headers", "Content-Disposition")
		http.ServeContent(w, r, name, info.ModTime(), file)
	}
}
