package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/admission"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/write"
)

// Confirm says how a person's yes to a write is had.
type Confirm string

// The values of --confirm.
const (
	ConfirmAuto     Confirm = "auto"     // ask if the client can elicit, and otherwise as ConfirmToken
	ConfirmToken    Confirm = "token"    // refuse a loss that is not saved, with a token that the model brings back
	ConfirmRequired Confirm = "required" // ask, and otherwise refuse
	ConfirmOff      Confirm = "off"
)

// confirmArgument is the name under which a tool that writes takes a token.
const confirmArgument = "confirm"

const questionID = "confirm"

// confirmationForm has a required field, since some clients accept an empty form by themselves.
const confirmationForm = `{"type":"object","properties":{"confirm":{"type":"boolean","title":"Yes, run it"}},"required":["confirm"]}`

func (s *Server) asking(ctx context.Context, c *call) preview.Asking {
	switch mode := s.options.Confirm; {
	case mode == ConfirmOff:
		return preview.NeverAsk
	case mode != ConfirmToken && canElicit(ctx):
		return preview.AskPerson
	case mode == ConfirmRequired || c.request.Params.RequestState != "": // a question was put, and has no answer
		return preview.CannotAsk
	}
	return preview.AskThroughModel
}

// givenYes is the yes that a call carries, or nil: a person's answer, or a token.
func (s *Server) givenYes(ctx context.Context, c *call, tenant *database.Tenant, asking preview.Asking, token string) (*preview.Yes, error) {
	retry, state := c.request.Params, strings.Trim(token, " \t\r\n\"'`.")
	answer := server.ElicitationResponse(retry.InputResponses, questionID)
	if answer != nil && retry.RequestState != "" {
		state, asking = retry.RequestState, preview.AskPerson
	} else if isFiller := !strings.Contains(state, "."); isFiller || asking != preview.AskThroughModel { // such as "true", which confirms nothing
		return nil, nil
	}
	terms, err := s.signer.Redeem(state, confirmationSubject(ctx, c, tenant, asking), time.Now())
	switch {
	case err != nil:
		return nil, refusal(err.Error() + ". Nothing was run; call again without it, to be asked anew.")
	case asking == preview.AskPerson && !isYes(answer):
		return nil, errDeclined
	}
	return preview.ParseYes(terms)
}

const errDeclined = refusal("the request for confirmation was declined, by the person or by their client. Nothing was run; do not try another way. " +
	"If the person meant yes, they must tick the box before they accept. If they saw no question, their client declines by itself: " +
	"tell them that starting this server with --confirm token cures that.")

// openQuestion ends a call whose result is a question. A 2026-07-28 client answers it in a new call.
type openQuestion struct{ result *mcp.CallToolResult }

func (openQuestion) Error() string { return "the person has yet to answer" }

// ask puts a question to the person, and returns nil for a yes. Only with an older client does it wait for one.
func (s *Server) ask(ctx context.Context, c *call, tenant *database.Tenant, asking preview.Asking, q write.Question) error {
	text := fmt.Sprintf("Run this on %s?\n\n%s", s.placeInWords(tenant), q.Text)
	state := s.signer.Issue(confirmationSubject(ctx, c, tenant, asking), q.Yes.String(), time.Now())
	if asking == preview.AskThroughModel {
		return write.Advised(refusal("this write may lose data that cannot be saved, so it needs the person's yes. Nothing was run."),
			fmt.Sprintf("Show the person the question below, and wait for their answer. Do not answer for them, and do not try another way. "+
				"Only after their yes, send the same call with confirm: %q. That works once, within five minutes.\n\n%s", state, text))
	}
	question := mcp.ElicitationParams{Message: text + "\n\nTo run it, tick the box and accept.", RequestedSchema: json.RawMessage(confirmationForm)}
	if server.IsModernRequest(ctx) {
		return openQuestion{server.NewInputRequestBuilder(state).Elicit(questionID, question).ToolResult()}
	}
	// mcp-go would ask an older client for us, but would wait for ever.
	waiting, cancel := context.WithTimeout(ctx, admission.AnswerLifetime)
	defer cancel()
	answer, err := s.MCP.RequestElicitation(waiting, mcp.ElicitationRequest{Params: question})
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case err != nil:
		return refusal("no answer came to the request for confirmation (" + result.Cut(err.Error(), 200) + "). Nothing was run.")
	case !isYes(answer):
		return errDeclined
	}
	return nil
}

func (s *Server) placeInWords(tenant *database.Tenant) string {
	name, host := tenant.Place()
	user, _, _ := strings.Cut(tenant.Label, "@")
	place := fmt.Sprintf("%s@%s/%s", user, host, name)
	if s.options.Label != "" {
		return s.options.Label + " (" + place + ")"
	}
	return place
}

// isYes takes a bare accept for a yes, as a client that shows only buttons sends that.
func isYes(answer *mcp.ElicitationResult) bool {
	if answer == nil || answer.Action != mcp.ElicitationResponseActionAccept {
		return false
	}
	form := struct{ Confirm json.RawMessage }{json.RawMessage("true")}
	content, err := json.Marshal(answer.Content)
	return err == nil && json.Unmarshal(content, &form) == nil && strings.Trim(string(form.Confirm), `"`) == "true"
}

// confirmationSubject is all that a confirmation is good for. A person's answer is no token, nor the other way round.
func confirmationSubject(ctx context.Context, c *call, tenant *database.Tenant, asking preview.Asking) []byte {
	key := c.key(caller.From(ctx).Name, tenant.ID)
	return append(key[:], byte(asking))
}

// canElicit must be asked first: mcp-go would send the question to any client.
func canElicit(ctx context.Context) bool {
	_, sessionCanAsk := server.ClientSessionFromContext(ctx).(server.SessionWithElicitation)
	elicitation := clientCapabilities(ctx).Elicitation
	takesForms := elicitation != nil && (elicitation.Form != nil || elicitation.URL == nil)
	return takesForms && (server.IsModernRequest(ctx) || sessionCanAsk)
}

// clientCapabilities come with each request of a 2026-07-28 client, and with the session of an older one.
func clientCapabilities(ctx context.Context) (none mcp.ClientCapabilities) {
	if server.IsModernRequest(ctx) {
		return *cmp.Or(server.RequestProtocolInfoFromContext(ctx).ClientCapabilities, &none)
	}
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
		return session.GetClientCapabilities()
	}
	return none
}
