package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/confirm"
)

// Confirm says what becomes of a dangerous write.
type Confirm string

// The values of --confirm.
const (
	ConfirmAuto     Confirm = "auto"     // ask if the client can elicit, and otherwise run it
	ConfirmRequired Confirm = "required" // ask, and otherwise refuse it
	ConfirmOff      Confirm = "off"
)

const questionID = "confirm"

// confirmed returns nil, nil if the write may run. Otherwise it gives the question for the client to
// come back with, or the reason why not.
func (w *pendingWrite) confirmed(ctx context.Context) (*mcp.CallToolResult, error) {
	s, retry := w.server, w.call.request.Params
	if retry.RequestState != "" {
		if err := s.signer.Redeem(retry.RequestState, w.subject(ctx), time.Now()); err != nil {
			return nil, refusal(err.Error() + ". Nothing was run; call again without it, to be asked anew.")
		}
		return nil, accepted(server.ElicitationResponse(retry.InputResponses, questionID))
	}
	canAsk := canElicit(ctx)
	if s.options.Confirm == ConfirmOff || !canAsk && s.options.Confirm != ConfirmRequired {
		return nil, nil
	}
	lookup, cancel := s.withQueryTimeout(ctx)
	defer cancel()
	danger, dangerous := w.dry.Danger(lookup)
	if danger == "" {
		return nil, nil
	}
	if !canAsk {
		return nil, refusal(danger + " This server has a person confirm such a statement (--confirm required), and this client cannot ask. Nothing was run.")
	}
	question, err := w.question(ctx, dangerous)
	if err != nil {
		return nil, err
	}
	if server.IsModernRequest(ctx) {
		return server.NewInputRequestBuilder(s.signer.Issue(w.subject(ctx), time.Now())).Elicit(questionID, question).ToolResult(), nil
	}
	// mcp-go would ask an older client for us, but would wait for ever.
	ctx, cancel = context.WithTimeout(ctx, confirm.Lifetime)
	defer cancel()
	w.asked = true
	answer, err := s.MCP.RequestElicitation(ctx, mcp.ElicitationRequest{Params: question})
	if errors.Is(err, context.Canceled) {
		return nil, err
	} else if err != nil {
		return nil, refusal("no answer came to the request for confirmation (" + result.Cut(err.Error(), 200) + "). Nothing was run.")
	}
	return nil, accepted(answer)
}

func accepted(answer *mcp.ElicitationResult) error {
	if answer == nil || answer.Action != mcp.ElicitationResponseActionAccept {
		return refusal("the person declined to confirm. Nothing was run; do not try another way.")
	}
	return nil
}

// subject is all that a confirmation is good for.
func (w *pendingWrite) subject(ctx context.Context) []byte {
	subject, _ := json.Marshal(struct {
		Caller, Tenant string
		Arguments      writeArguments
	}{caller.From(ctx).Name, w.tenant.ID, w.args}) // strings and bytes cannot fail
	return subject
}

const maxQuestionBytes = 2000

func (w *pendingWrite) question(ctx context.Context, dangerous []sqltext.Statement) (mcp.ElicitationParams, error) {
	report, err := w.preview(ctx)
	if err != nil {
		return mcp.ElicitationParams{}, err
	}
	shown := listed(w.script.Statements)
	if others := len(w.script.Statements) - len(dangerous); len(shown) > maxQuestionBytes && others > 0 {
		shown = fmt.Sprintf("Among %d other statements:\n%s", others, listed(dangerous))
	}
	shown = result.Cut(shown, maxQuestionBytes)
	if _, arguments := w.call.maskedArguments(); len(w.args.Params) > 0 {
		shown += "with the parameters " + result.Cut(string(arguments["params"]), maxQuestionBytes/4)
	}
	return mcp.ElicitationParams{
		Message:         fmt.Sprintf("Run this on %s?\n\n%s\n\n%s", w.tenant.Label, report.Summary(), shown),
		RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
	}, nil
}

// listed leaves comments out, so that none can pose as the server's words or push a statement out of sight.
func listed(statements []sqltext.Statement) (text string) {
	for i := 0; i < len(statements) && len(text) <= maxQuestionBytes; i++ {
		text += sqltext.MaskSecrets(statements[i].Bare()) + ";\n"
	}
	return text
}

// canElicit must be asked first: mcp-go would send the question to any client.
func canElicit(ctx context.Context) bool {
	var elicitation *mcp.ElicitationCapability
	if info := server.RequestProtocolInfoFromContext(ctx); server.IsModernRequest(ctx) {
		if info.ClientCapabilities != nil {
			elicitation = info.ClientCapabilities.Elicitation
		}
	} else if session, ok := server.ClientSessionFromContext(ctx).(interface {
		server.SessionWithClientInfo
		server.SessionWithElicitation
	}); ok {
		elicitation = session.GetClientCapabilities().Elicitation
	}
	return elicitation != nil && (elicitation.Form != nil || elicitation.URL == nil)
}
