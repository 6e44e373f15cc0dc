package manual_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/internal/testkit/outagetest"
	"kwdb-mcp-server/hosts/native/demo"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
)

// An example is a block of the language mcp, whose label says where it runs.
const (
	onDemo        = "demo"
	withReadToken = "read-token"
	onKWDB        = "kwdb"
	inOutage      = "outage"
)

// guide gives the pages in the order of the index, as one may build on the KWDB tables of another.
func guide(t *testing.T) (pages []page) {
	t.Helper()
	for _, target := range readPages(t, "docs/README.md")[0].links() {
		if filepath.Base(filepath.Dir(target[0])) == "guide" && target[1] == "" {
			pages = append(pages, readPage(t, target[0]))
		}
	}
	return pages
}

func (p page) examples(labels ...string) []block {
	return slices.DeleteFunc(slices.Clone(p.blocks), func(b block) bool {
		return b.language != "mcp" || !slices.Contains(labels, b.label)
	})
}

// run makes the page's calls, each with the client of its label.
func (p page) run(t *testing.T, clients map[string]*mcptest.Client) {
	t.Helper()
	values := named{}
	for _, example := range p.blocks {
		c := clients[example.label]
		if example.language != "mcp" || c == nil {
			continue
		}
		call, shown, _ := strings.Cut(example.text, "\n→ ")
		tool, arguments, _ := strings.Cut(call, " ")
		answer, err := c.Try(t.Context(), tool, values.fillIn(strings.Join(strings.Fields(arguments), " ")))
		failed := err != nil || answer.IsError
		if err != nil {
			answer.Text = err.Error()
		}
		message, showsFailure := strings.CutPrefix(shown, "Error: ")
		right := failed && showsFailure && values.isExcerptOfText(message, answer.Text)
		if !failed && !showsFailure {
			// An argument that the tool does not know would be ignored, with only this notice.
			right = values.isExcerpt(decode(t, shown), mcptest.Data[any](answer)) && !strings.Contains(answer.Text, "Ignored: ")
		}
		if !right {
			t.Errorf("%s:%d: %s\nshows    %sanswered %s", p.path, example.line, call, shown, answer.Text)
		}
	}
}

// adminStandIn keeps a server from asking port 8080, where something else may listen.
func adminStandIn(t *testing.T) mcptest.Option {
	node := admintest.Start(t, admintest.Options{})
	return func(o *mcpserver.Options) { o.AdminURL = node.URL }
}

// folders has the server read the page's files, each a csv block that is labelled with its name.
func (p page) folders(t *testing.T) mcptest.Option {
	imports, exports := t.TempDir(), t.TempDir()
	for _, b := range p.blocks {
		if b.language == "csv" && b.label != "" {
			mcptest.Must(t, os.WriteFile(filepath.Join(imports, b.label), []byte(b.text), 0o600))
		}
	}
	return func(o *mcpserver.Options) { o.ImportDir, o.ExportDir = imports, exports }
}

func TestEveryPageOfTheGuideHasExamplesThatAreRun(t *testing.T) {
	pages := guide(t)
	mcptest.Equal(t, len(pages), len(readPages(t, "docs/guide/*.md")))
	for _, p := range pages {
		run := len(p.examples(onDemo, withReadToken, onKWDB, inOutage))
		calls := slices.DeleteFunc(slices.Clone(p.blocks), func(b block) bool { return b.language != "mcp" && !strings.Contains(b.text, "→") })
		if run == 0 || run != len(calls) {
			t.Errorf("%s has %d examples, of which %d are labelled to run", p.path, len(calls), run)
		}
	}
}

func TestTheGuideOnTheDemo(t *testing.T) {
	for _, p := range guide(t) {
		if len(p.examples(onDemo, withReadToken)) == 0 {
			continue
		}
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			tokens := transport.HTTPOptions{Access: transport.AccessOptions{AuthToken: "writer", ReadToken: "reader"}}
			url := mcptest.ServeHTTP(t, mcptest.Postgres(t, demo.MetersSQL), tokens, adminStandIn(t), p.folders(t))
			with := func(token string) *mcptest.Client {
				return mcptest.Connect(t, url, mcptest.ClientOptions{Headers: map[string]string{"Authorization": "Bearer " + token}})
			}
			p.run(t, map[string]*mcptest.Client{onDemo: with("writer"), withReadToken: with("reader")})
		})
	}
}

func TestKWDBTheGuide(t *testing.T) {
	url := mcptest.Serve(t, mcptest.KWDB(t, "water"), adminStandIn(t))
	c := mcptest.Connect(t, url, mcptest.ClientOptions{})
	for _, p := range guide(t) {
		p.run(t, map[string]*mcptest.Client{onKWDB: c})
	}
}

func TestTheGuideInAnOutage(t *testing.T) {
	uri, admins := outagetest.Replay(t, root+"/testdata/admin/outages/one_killed.json")
	c := mcptest.Start(t, uri, func(o *mcpserver.Options) { o.AdminURL = strings.Join(admins, ",") })
	for _, p := range guide(t) {
		p.run(t, map[string]*mcptest.Client{inOutage: c})
	}
}
