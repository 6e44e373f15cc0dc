package mcpserver

import (
	"context"
	"encoding/hex"
	"errors"
	"net/url"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/hosts/native/catalog"
)

const (
	databasePrefix = "kwdb://db_info/"
	tablePrefix    = "kwdb://table/"
	jsonType       = "application/json"
)

// resource is a JSON resource or, if it has a variable, a template: uri and then a name.
type resource struct {
	uri, variable     string
	name, description string
	read              func(s *Server, ctx context.Context, name string) ([]byte, error)
}

func allResources() []resource {
	return []resource{
		{"kwdb://product_info", "", "product_info", "What KWDB is, and the version that is running", (*Server).productInfo},
		{"kwdb://metrics", "", "metrics", "The metrics of query-metrics, with units and current values", (*Server).metricsCatalog},
		{databasePrefix, "database_name", "db_info", "A database's engine, comment and tables", (*Server).databaseInfo},
		{tablePrefix, "table_name", "table", "A table's columns, tags, keys, indexes and example queries", (*Server).tableInfo},
	}
}

func (r resource) listed() mcp.Resource {
	return mcp.Resource{URI: r.uri, Name: r.name, Description: r.description, MIMEType: jsonType}
}

func (s *Server) addResources() {
	for _, r := range allResources() {
		if r.variable == "" {
			s.MCP.AddResource(r.listed(), s.resourceHandler(r))
			continue
		}
		template := mcp.NewResourceTemplate(r.uri+"{"+r.variable+"}", r.name,
			mcp.WithTemplateDescription(r.description), mcp.WithTemplateMIMEType(jsonType))
		s.MCP.AddResourceTemplate(template, s.resourceHandler(r))
	}
	s.MCP.GetHooks().AddBeforeReadResource(disguiseName)
	s.MCP.GetHooks().AddAfterListResources(s.listResources)
}

// disguiseName lets any name through mcp-go's template matching, which refuses raw Chinese, $, : and a
// trailing slash, and splits at commas. The handler undoes it.
func disguiseName(_ context.Context, _ any, request *mcp.ReadResourceRequest) {
	uri := &request.Params.URI
	for _, r := range allResources() {
		name, ok := strings.CutPrefix(*uri, r.uri)
		switch {
		case ok && r.variable != "":
			*uri = r.uri + hex.EncodeToString([]byte(name))
		case ok && name == "/":
			*uri, request.Params.Arguments = r.uri, map[string]any{trailingSlash: true}
		}
	}
}

const trailingSlash = "trailing slash"

func (s *Server) resourceHandler(r resource) func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	return func(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		asSent, err := hex.DecodeString(strings.TrimPrefix(request.Params.URI, r.uri))
		if err != nil {
			return nil, err
		}
		uri, name := r.uri+string(asSent), strings.TrimSuffix(string(asSent), "/")
		if request.Params.Arguments[trailingSlash] != nil {
			uri += "/"
		}
		if decoded, err := url.PathUnescape(name); err == nil {
			name = decoded
		}
		text, err := admittedRead(ctx, s, func(ctx context.Context) ([]byte, error) { return r.read(s, ctx, name) })
		if missing, ok := errors.AsType[catalog.NotFoundError](err); ok {
			return nil, server.NewHandlerError(missingResource{missing, uri, server.IsModernRequest(ctx)})
		} else if err != nil {
			return nil, errors.New(strings.Join(describe(err), "\n"))
		}
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: jsonType, Text: string(text)}}, nil
	}
}

// missingResource has the code that the client's revision gives to a resource that does not exist.
type missingResource struct {
	error
	uri    string
	modern bool
}

func (m missingResource) JSONRPCError() mcp.JSONRPCError {
	code := mcp.RESOURCE_NOT_FOUND
	if m.modern {
		code = mcp.INVALID_PARAMS
	}
	return mcp.NewJSONRPCError(mcp.RequestId{}, code, m.Error(), map[string]string{"uri": m.uri})
}
