package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/internal/catalog"
)

const (
	productURI     = "kwdb://product_info"
	databasePrefix = "kwdb://db_info/"
	tablePrefix    = "kwdb://table/"
	jsonType       = "application/json"

	// maxURIBytes holds a qualified name of hundreds of Chinese characters, percent-encoded.
	maxURIBytes = 8 << 10
	// maxEchoedBytes bounds a URI or a name that an error repeats.
	maxEchoedBytes = 300
)

// resource is a JSON resource or, if it has a variable, a template: uri and then a name.
type resource struct {
	uri, variable     string
	name, description string
	read              func(s *Server, ctx context.Context, name string) ([]byte, error)
}

func allResources() []resource {
	return []resource{
		{productURI, "", "product_info", "What KWDB is, and the version that is running", (*Server).productInfo},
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
			s.MCP.AddResource(r.listed(), s.readResource)
			continue
		}
		template := mcp.NewResourceTemplate(r.uri+"{"+r.variable+"}", r.name,
			mcp.WithTemplateDescription(r.description), mcp.WithTemplateMIMEType(jsonType))
		s.MCP.AddResourceTemplate(template, s.readResource)
	}
	s.MCP.GetHooks().AddBeforeReadResource(bypassTemplates)
	s.MCP.GetHooks().AddAfterListResources(s.listResources)
}

// bypassTemplates takes every read past mcp-go's template matching, which refuses raw Chinese, $, : and a
// trailing slash, splits at commas, and does not say which URI it missed.
func bypassTemplates(_ context.Context, _ any, request *mcp.ReadResourceRequest) {
	request.Params.URI, request.Params.Arguments = productURI, map[string]any{"uri": request.Params.URI}
}

func (s *Server) resourceText(ctx context.Context, uri string) ([]byte, error) {
	if len(uri) > maxURIBytes {
		return nil, catalog.NotFoundError(fmt.Sprintf("there is no such resource: a URI has %d bytes at most", maxURIBytes))
	}
	for _, r := range allResources() {
		name, hasPrefix := strings.CutPrefix(uri, r.uri)
		name = strings.TrimSuffix(name, "/")
		if isTemplate := r.variable != ""; !hasPrefix || name != "" && !isTemplate {
			continue
		}
		if decoded, err := url.PathUnescape(name); err == nil {
			name = decoded
		}
		return r.read(s, ctx, name)
	}
	return nil, catalog.NotFoundError("there is no such resource; resources/list and resources/templates/list give the URIs")
}

func (s *Server) readResource(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	uri, _ := request.Params.Arguments["uri"].(string)
	if uri == chartAppURI { // it is for the client, so the model's budget does not hold
		return chartAppContents(), nil
	}
	text, err := admittedRead(ctx, s, func(ctx context.Context) ([]byte, error) { return s.resourceText(ctx, uri) })
	if missing, ok := errors.AsType[catalog.NotFoundError](err); ok {
		return nil, server.NewHandlerError(missingResource{missing, result.Cut(uri, maxEchoedBytes), server.IsModernRequest(ctx)})
	} else if err != nil {
		return nil, errors.New(result.FitText(strings.Join(describe(err), "\n"), s.options.MaxResultBytes))
	}
	text = result.Fit(text, s.options.MaxResultBytes)
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: jsonType, Text: string(text)}}, nil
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
	return mcp.NewJSONRPCError(mcp.RequestId{}, code, result.Cut(m.Error(), maxFailurePart), map[string]string{"uri": m.uri})
}
