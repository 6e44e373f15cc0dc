package mcpserver_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
)

// everythingSeen is what a client learns of the schema through each kind of request.
func everythingSeen(t *testing.T, c *mcptest.Client) []string {
	prompt, err := c.GetPrompt(t.Context(), mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: "syntax_guide", Arguments: map[string]string{"table": "common"}}})
	must(t, err)
	completed, err := c.Complete(t.Context(), mcp.CompleteRequest{Params: mcp.CompleteParams{
		Ref: mcp.PromptReference{Type: "ref/prompt", Name: "syntax_guide"}, Argument: mcp.CompleteArgument{Name: "table"}}})
	must(t, err)
	return []string{c.Call("describe-schema", `{}`).OK().Text, strings.Join(listResources(t, c, ""), " "), mcp.GetTextFromContent(prompt.Messages[0].Content),
		readResource(t, c, "kwdb://table/common"), strings.Join(completed.Completion.Values, " ")}
}

func TestEveryKindOfRequestSeesOnlyItsTenant(t *testing.T) {
	owning := func(name string) string {
		return mcptest.Postgres(t, "CREATE TABLE common ("+name+" int); CREATE TABLE "+name+" ()")
	}
	fallback, named := owning("of_default"), owning("of_header")
	for _, sse := range []bool{false, true} {
		server := mcptest.ServeHTTP(t, fallback, transport.HTTPOptions{SSE: sse})
		own := everythingSeen(t, mcptest.Connect(t, server, mcptest.ClientOptions{}))
		for i, seen := range everythingSeen(t, asTenant(t, server, named)) {
			contains(t, seen, "of_header")
			lacks(t, seen, "of_default")
			contains(t, own[i], "of_default")
			lacks(t, own[i], "of_header")
		}
	}
}

func TestAWrongPasswordIsAnotherTenant(t *testing.T) {
	server, uri := mcptest.Serve(t, ""), parseURL(t, mcptest.Demo(t))
	asTenant(t, server, uri.String()).Read("SELECT 'private'").OK()
	uri.User = url.UserPassword(uri.User.Username(), "guess")
	guesser := asTenant(t, server, uri.String())
	lacks(t, guesser.Call("query-history", `{}`).OK().Text, "private")
	guesser.Read("SELECT 1").Fails("password")
}

func TestAHeaderGetsNothingOfTheOperators(t *testing.T) {
	uri, certs, home := parseURL(t, mcptest.Demo(t)), t.TempDir(), t.TempDir()
	password, _ := uri.User.Password()
	passfile := filepath.Join(home, ".pgpass")
	must(t, os.WriteFile(passfile, []byte("*:*:*:*:"+password+"\n"), 0o600))
	must(t, os.Symlink(passfile, filepath.Join(certs, "link.crt")))
	uri.User = url.User(uri.User.Username())
	for _, variable := range [][2]string{{"PGPASSFILE", passfile}, {"PGPASSWORD", password}} {
		t.Setenv(variable[0], variable[1])
		server := mcptest.Serve(t, uri.String())
		mcptest.Connect(t, server, mcptest.ClientOptions{}).Read("SELECT 1").OK()
		asTenant(t, server, uri.String()).Read("SELECT 1").Fails("password")
	}

	server := mcptest.Serve(t, "", func(o *mcpserver.Options) { o.Database.CertDir = certs })
	for setting, cause := range map[string]string{
		"passfile=" + passfile: "may not set", "service=prod": "may not set", "options=-csearch_path%3Dx": "may not set",
		"host=" + home: "unix socket", "sslrootcert=" + passfile: "--cert-dir", "sslkey=../x": "--cert-dir", "sslcert=link.crt": "--cert-dir",
	} {
		asTenant(t, server, mcptest.Demo(t)+"&"+setting).Read("SELECT 1").Fails(cause)
	}
	t.Setenv("PGSSLCERT", filepath.Join(home, "operator.crt")) // absent, so any use of it fails
	t.Setenv("PGSSLKEY", filepath.Join(home, "operator.key"))
	passing := strings.Replace(mcptest.Demo(t), "sslmode=disable", "sslmode=prefer&application_name=mine&timezone=Asia/Shanghai&connect_timeout=9", 1)
	equal(t, asTenant(t, server, passing).Rows("SELECT current_setting('application_name'), to_timestamp(0)"), `[["mine","1970-01-01T08:00:00+08:00"]]`)
}
