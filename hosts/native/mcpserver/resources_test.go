package mcpserver_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	wire "github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func listResources(t *testing.T, c *mcptest.Client, prefix string) (uris []string) {
	t.Helper()
	list, err := c.ListResources(t.Context(), mcp.ListResourcesRequest{})
	must(t, err)
	for _, r := range list.Resources {
		if strings.HasPrefix(r.URI, prefix) {
			uris = append(uris, r.URI)
		}
	}
	return uris
}

func readResource(t *testing.T, c *mcptest.Client, uri string) string {
	t.Helper()
	read, err := c.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: uri}})
	must(t, err)
	contents := read.Contents[0].(mcp.TextResourceContents)
	equal(t, contents.URI, uri)
	return contents.Text
}

func TestResources(t *testing.T) {
	uri := mcptest.Postgres(t, strings.Join(oddTables, ";")+`; CREATE TABLE "a,b:$100%" (id INT)`)
	server := mcptest.Serve(t, "")
	c := asTenant(t, server, uri)
	tables := listResources(t, c, "kwdb://table/")
	equal(t, len(tables), 10)
	contains(t, strings.Join(tables, " "), "kwdb://table/PumpLog ", "kwdb://table/archive.tariffs ")
	for _, table := range append(tables, "kwdb://table/车间.温度", "kwdb://table/a,b:$100%", "kwdb://table/clients/") {
		contains(t, readResource(t, c, table), `"type":"table_schema"`, `"read_example_queries":["SELECT`)
	}
	contains(t, readResource(t, c, "kwdb://db_info"+parseURL(t, uri).Path), `"encoding":"UTF8"`, `"owner":"postgres"`, `"PumpLog"`)
	contains(t, readResource(t, c, "kwdb://product_info/"), `"full_version":"PostgreSQL `)

	stranger := mcptest.Connect(t, server, mcptest.ClientOptions{})
	equal(t, len(listResources(t, stranger, "kwdb://table/")), 0)
	contains(t, readResource(t, stranger, "kwdb://product_info"), `"version":"unknown"`)
	templates, err := stranger.ListResourceTemplates(t.Context(), mcp.ListResourceTemplatesRequest{})
	must(t, err)
	equal(t, len(templates.ResourceTemplates), 2)
}

func TestResourceErrorCodes(t *testing.T) {
	withDatabase, without := mcptest.Serve(t, mcptest.Demo(t)), mcptest.Serve(t, "")
	for _, want := range []struct {
		server, revision, uri string
		code                  int
	}{
		{withDatabase, mcp.ProtocolVersion20251125, "kwdb://table/absent", -32002},
		{withDatabase, mcp.ProtocolVersion20251125, "kwdb://db_info/absent", -32002},
		{withDatabase, mcp.ProtocolVersion20251125, "kwdb://absent", -32002},
		{withDatabase, mcp.ProtocolVersion20260728, "kwdb://table/absent", -32602},
		{without, mcp.ProtocolVersion20251125, "kwdb://table/readings", -32603},
	} {
		params := mcp.ReadResourceParams{URI: want.uri}
		encoded, err := json.Marshal(params)
		must(t, err)
		request := wire.JSONRPCRequest{JSONRPC: "2.0", ID: mcp.NewRequestId(int64(99)), Method: "resources/read", Params: json.RawMessage(encoded)}
		if mcp.IsModernProtocol(want.revision) {
			request.Params = json.RawMessage(`{"uri":"` + want.uri + `","_meta":{"` + mcp.MetaKeyProtocolVersion + `":"` + want.revision +
				`","` + mcp.MetaKeyClientCapabilities + `":{}}}`)
			request.Header = map[string][]string{mcp.HeaderMethod: {"resources/read"}, mcp.HeaderName: {want.uri}}
		}
		c := mcptest.Connect(t, want.server, mcptest.ClientOptions{Revision: want.revision})
		response, err := c.GetTransport().SendRequest(t.Context(), request)
		must(t, err)
		if response.Error == nil || response.Error.Code != want.code {
			t.Errorf("%+v: got %+v", want, response.Error)
		}
	}
}

func TestCompletions(t *testing.T) {
	c := asTenant(t, mcptest.Serve(t, ""), mcptest.Demo(t))
	complete := func(ref any, argument, typed string) string {
		got, err := c.Complete(t.Context(), mcp.CompleteRequest{Params: mcp.CompleteParams{Ref: ref, Argument: mcp.CompleteArgument{Name: argument, Value: typed}}})
		must(t, err)
		return strings.Join(got.Completion.Values, " ")
	}
	equal(t, complete(mcp.ResourceReference{Type: "ref/resource", URI: "kwdb://table/{table_name}"}, "table_name", "Re"), "readings")
	equal(t, complete(mcp.ResourceReference{Type: "ref/resource", URI: "kwdb://db_info/{database_name}"}, "database_name", "de"), "demo")
	equal(t, complete(mcp.PromptReference{Type: "ref/prompt", Name: "syntax_guide"}, "table", ""), "customers meters readings")
}

func TestPrompts(t *testing.T) {
	server := mcptest.Serve(t, "")
	get := func(c *mcptest.Client, name string, arguments map[string]string) string {
		got, err := c.GetPrompt(t.Context(), mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: name, Arguments: arguments}})
		must(t, err)
		return mcp.GetTextFromContent(got.Messages[0].Content)
	}
	stranger := mcptest.Connect(t, server, mcptest.ClientOptions{})
	for _, name := range []string{"db_description", "syntax_guide", "cluster_management", "data_migration", "installation",
		"performance_tuning", "troubleshooting", "backup_restore", "dba_template"} {
		contains(t, get(stranger, name, nil), "\n## ")
	}
	contains(t, get(stranger, "syntax_guide", map[string]string{"table": "meters"}), "time_bucket", "missing X-Database-URI header")
	contains(t, get(asTenant(t, server, mcptest.Demo(t)), "syntax_guide", map[string]string{"table": "meters"}), `"table_name":"meters"`)
	contains(t, stranger.Call("search-guides", `{"query":"how do I back up a database"}`).OK().Text, "EXPORT")
	contains(t, stranger.Call("search-guides", `{"query":"zzzz"}`).OK().Text, `"sections":[]`)
}

func TestKWDBResources(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_resources", readingsTable, "CREATE TABLE mcp_resources_rel.notes (body STRING)"))
	contains(t, strings.Join(listResources(t, c, "kwdb://"), " ")+" ",
		"kwdb://table/readings ", "kwdb://table/mcp_resources_rel.notes ", "kwdb://db_info/mcp_resources_ts ")
	contains(t, readResource(t, c, "kwdb://table/readings"), `"table_type":"TIME SERIES TABLE"`, `"is_tag":true`)
	contains(t, readResource(t, c, "kwdb://table/mcp_resources_rel.notes"), `"column_name":"rowid"`, `"is_hidden":true`)
	contains(t, readResource(t, c, "kwdb://db_info/mcp_resources_ts"), `"engine_type":"TIME SERIES"`, `"tables":["readings"]`)
	version := regexp.MustCompile(`\d+\.\d+\.\d+\S*`).FindString(c.Rows("SELECT version()"))
	contains(t, readResource(t, c, "kwdb://product_info"), `"version":"`+version+`"`, "linux")
}

func TestKWDBReaderWithOnlySelect(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_reader", readingsTable, minuteReadings(), "CREATE TABLE mcp_reader_rel.secrets (id INT8)")
	c := mcptest.Start(t, mcptest.KWDBUser(t, uri, "mcp_reader", "SELECT ON TABLE readings"))
	lacks(t, c.Call("describe-schema", `{}`).OK().Text, "secrets")
	contains(t, describe(c, "readings").OK().Text, `"device_count":1`)
	describe(c, "mcp_reader_rel.secrets").Fails("permission denied")
	describe(c, "mcp_reader_rel.absent").Fails("does not exist")
	mcptest.Start(t, kwdbtest.WithDatabase(uri, "mcp_no_such_database")).Call("describe-schema", `{}`).Fails("3D000", "Hint:")
}
