package ws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/remote"
)

// capabilities include MCP Apps, so that an answer with a chart carries what the viewer draws.
const capabilities = `{"elicitation":{},"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`

// upstream is the MCP server, reached as any client reaches it.
type upstream struct {
	link   *remote.Link
	lastID atomic.Int64
	// tools is the latest list that the server gave.
	tools atomic.Pointer[toolList]
	// hasToken says that the person gave the console a token for this server.
	hasToken bool
}

func newUpstream(o Options) (*upstream, error) {
	link, err := remote.NewLink(o.ServerURL, o.Headers)
	if err != nil {
		return nil, err
	}
	link.Introduce(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":%q,`+
		`"capabilities":%s,"clientInfo":{"name":%q,"version":%q}}}`, mcp.ProtocolVersion20251125, capabilities, ClientName, o.Version))
	u := &upstream{link: link, hasToken: hasServerToken(o)}
	u.tools.Store(&toolList{})
	return u, nil
}

// hasServerToken is false for the console's own server, which takes the console's token.
func hasServerToken(o Options) bool {
	return slices.ContainsFunc(o.Headers, func(header string) bool {
		name, value, _ := strings.Cut(header, ":")
		return strings.EqualFold(strings.TrimSpace(name), "Authorization") && strings.TrimSpace(value) != "Bearer "+o.Token
	})
}

// asker puts the server's question to a person, and reports whether the answer is yes.
type asker func(ctx context.Context, question string) bool

func decline(context.Context, string) bool { return false }

// relay sends a request, and keeps both messages as text so that no value is rounded on the way.
// Unless session is "", the request goes to no other.
func (u *upstream) relay(ctx context.Context, session string, method mcp.MCPMethod, params json.RawMessage, ask asker) (reply, error) {
	message, err := result.Marshal(struct {
		JSONRPC string `json:"jsonrpc"`
		remote.Envelope
	}{mcp.JSONRPC_VERSION, remote.Envelope{ID: strconv.AppendInt(nil, u.lastID.Add(1), 10), Method: method, Params: params}})
	if err != nil {
		return reply{}, err
	}
	// The stream is read on while a person thinks, since the server may give up on its question.
	var questions sync.WaitGroup
	defer questions.Wait()
	asking, stopAsking := context.WithCancel(ctx)
	defer stopAsking()
	answer := reply{Request: string(message)}
	err = u.link.SendInSession(ctx, session, message, func(received []byte) {
		var e remote.Envelope
		if _ = json.Unmarshal(received, &e); e.Method == mcp.MethodElicitationCreate {
			questions.Go(func() { u.answerQuestion(asking, e, ask) })
		} else if e.Method == "" {
			answer.Response = string(received)
		}
	})
	if err == nil && answer.Response == "" {
		err = errors.New("the server sent no answer")
	}
	return answer, err
}

func (u *upstream) answerQuestion(ctx context.Context, question remote.Envelope, ask asker) {
	var params struct{ Message string }
	answer := `{"action":"decline"}`
	if json.Unmarshal(question.Params, &params) == nil && ask(ctx, params.Message) {
		answer = `{"action":"accept","content":{"confirm":true}}`
	}
	// If this is lost, so is the call, which reports it.
	_ = u.link.Send(ctx, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, question.ID, answer), func([]byte) {})
}

// fetch makes a request of the console's own, and decodes its result.
func fetch[Result any](ctx context.Context, u *upstream, method mcp.MCPMethod, params string) (Result, error) {
	var response struct {
		Result Result
		Error  *struct{ Message string }
	}
	answer, err := u.relay(ctx, "", method, json.RawMessage(params), decline)
	if err == nil {
		err = json.Unmarshal([]byte(answer.Response), &response)
	}
	if err == nil && response.Error != nil {
		err = errors.New(response.Error.Message)
	}
	return response.Result, err
}

// fetchDocument decodes the JSON that a tool or a resource gives as text, since a compact server sends no structured content.
func (u *upstream) fetchDocument(ctx context.Context, timeout time.Duration, method mcp.MCPMethod, params string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer, err := fetch[textResult](ctx, u, method, params)
	switch texts := append(answer.Content, answer.Contents...); {
	case err != nil:
		return err
	case len(texts) == 0:
		return errors.New("the server gave an empty answer")
	case answer.IsError:
		return errors.New(texts[0].Text)
	default:
		return json.Unmarshal([]byte(texts[0].Text), into)
	}
}

// textResult has the Content of a tool, or the Contents of a resource.
type textResult struct {
	IsError           bool
	Content, Contents []struct{ Text string }
}
