package mcpserver

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/caller"
)

const (
	resourcesPerPage   = 200
	maxResourceComment = 160
)

// listResources replaces mcp-go's fixed list with the caller's databases and tables as they are now.
// The cursor is the last URI given, so a table made between two pages shifts nothing.
func (s *Server) listResources(ctx context.Context, _ any, request *mcp.ListResourcesRequest, list *mcp.ListResourcesResult) {
	all, err := admittedRead(ctx, s, s.liveResources)
	if err != nil && !errors.Is(err, caller.ErrNoTenant) {
		// Clients list resources as they connect, and some give up on the server if that fails.
		list.Meta = metaOf("notice", "Databases and tables are left out: "+result.Cut(err.Error(), maxFailurePart))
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
		description := strings.TrimSuffix(kind+": "+result.Cut(comment, maxResourceComment), ": ")
		live = append(live, mcp.Resource{URI: prefix + url.PathEscape(name), Name: name, Description: description, MIMEType: jsonType})
	}
	for _, d := range databases {
		add(databasePrefix, d.Name, d.Engine+" DATABASE", d.Comment)
	}
	for _, e := range offeredTables(entries) {
		add(tablePrefix, resourceName(e), kindOf(e), e.Comment)
	}
	isUnreadable := func(r mcp.Resource) bool { return len(r.URI) > maxURIBytes }
	return slices.DeleteFunc(live, isUnreadable), nil
}

// offeredTables leaves out partitions, which can still be read by name, and tables that cannot.
func offeredTables(entries []schema.Entry) []schema.Entry {
	return slices.DeleteFunc(schema.WithoutPartitions(entries), func(e schema.Entry) bool { return e.NotUTF8 })
}

func kindOf(e schema.Entry) string {
	switch {
	case e.SubPartitionCount > 0:
		return fmt.Sprintf("%s (partitions: %d, sub-partitions: %d)", e.Type, e.PartitionCount, e.SubPartitionCount)
	case e.PartitionCount > 0:
		return fmt.Sprintf("%s (partitions: %d)", e.Type, e.PartitionCount)
	}
	return e.ShownType()
}

// resourceName names a table as the vendor's server does, without quotes, unless it needs them to be found.
func resourceName(e schema.Entry) string {
	if strings.ContainsAny(e.Database+e.Schema+e.Name, `."`) {
		return e.SQLName()
	}
	return strings.ReplaceAll(e.SQLName(), `"`, "")
}
