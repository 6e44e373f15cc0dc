package mcpserver

import (
	"context"
	"encoding/base64"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/database"
)

const resourcesPerPage = 200

// listResources replaces mcp-go's fixed list with the caller's databases and tables as they are now.
// The cursor is the last URI given, so a table made between two pages shifts nothing.
func (s *Server) listResources(ctx context.Context, _ any, request *mcp.ListResourcesRequest, list *mcp.ListResourcesResult) {
	all, err := admittedRead(ctx, s, s.liveResources)
	if err != nil && !errors.Is(err, database.ErrNoTenant) {
		// Clients list resources as they connect, and some give up on the server if that fails.
		list.Meta = &mcp.Meta{AdditionalFields: map[string]any{"notice": "Databases and tables are left out: " + result.Cut(err.Error(), maxFailurePart)}}
	}
	for _, r := range allResources() {
		if r.variable == "" {
			all = append(all, r.listed())
		}
	}
	slices.SortFunc(all, func(a, b mcp.Resource) int { return strings.Compare(a.URI, b.URI) })
	after, _ := base64.StdEncoding.DecodeString(string(request.Params.Cursor)) // mcp-go has refused a malformed one
	all = slices.DeleteFunc(all, func(r mcp.Resource) bool { return r.URI <= string(after) })
	list.Resources, list.NextCursor = all[:min(len(all), resourcesPerPage)], ""
	if len(all) > resourcesPerPage {
		list.NextCursor = mcp.Cursor(base64.StdEncoding.EncodeToString([]byte(all[resourcesPerPage-1].URI)))
	}
}

func (s *Server) liveResources(ctx context.Context) ([]mcp.Resource, error) {
	cat, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	databases, err := cat.Databases(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := cat.Tables(ctx, "")
	if err != nil {
		return nil, err
	}
	var live []mcp.Resource
	add := func(prefix, name, kind, comment string) {
		description := strings.TrimSuffix(kind+": "+result.Cut(comment, 160), ": ")
		live = append(live, mcp.Resource{URI: prefix + url.PathEscape(name), Name: name, Description: description, MIMEType: jsonType})
	}
	for _, d := range databases {
		add(databasePrefix, d.Name, d.Engine+" DATABASE", d.Comment)
	}
	for i, name := range resourceNames(entries) {
		add(tablePrefix, name, entries[i].Type, entries[i].Comment)
	}
	isUnreadable := func(r mcp.Resource) bool { return len(r.URI) > maxURIBytes }
	return slices.DeleteFunc(live, isUnreadable), nil
}

// resourceNames names tables as the vendor's server does, without quotes, unless a name needs them to be found.
func resourceNames(entries []schema.Entry) []string {
	names := make([]string, len(entries))
	for i, e := range entries {
		if names[i] = e.SQLName(); !strings.ContainsAny(e.Database+e.Schema+e.Name, `."`) {
			names[i] = strings.ReplaceAll(names[i], `"`, "")
		}
	}
	return names
}
