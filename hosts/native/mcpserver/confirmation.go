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

// confirmationForm has a required field, since some clients accept an empty form by themselves.
const confirmationForm = `{"type":"object","properties":{"confirm":{"type":"boolean","title":"Yes, run it"}},"required":["confirm"]}`

// onDanger says what becomes of a dangerous write in this call, which may carry a person's answer.
func (s *Server) onDanger(ctx context.Context, c *call, tenant *database.Tenant) (preview.OnDanger, error) {
	retry := c.request.Params
	if answer := server.ElicitationResponse(retry.InputResponses, questionID); answer != nil && retry.RequestState != "" {
		if err := s.signer.Redeem(retry.RequestState, confirmationSubject(ctx, c, tenant), time.Now()); err != nil {
			return preview.RefuseDanger, refusal(err.Error() + ". Nothing was run; call again without it, to be asked anew.")
		}
		if !isYes(answer) {
			return preview.RefuseDanger, errDeclined
		}
		return preview.AllowDanger, nil
	}
	switch {
	case s.options.Confirm == ConfirmOff:
		return preview.AllowDanger, nil
	case canElicit(ctx):
		return preview.AskAboutDanger, nil
	case s.options.Confirm == ConfirmRequired || retry.RequestState != "": // a question was put, and has no answer
		return preview.RefuseDanger, nil
	}
	return preview.AllowDanger, nil
}

const errDeclined = refusal("the person declined to confirm. Nothing was run; do not try another way.")

// openQuestion ends a call whose result is a question. A 2026-07-28 client answers it in a new call.
type openQuestion struct{ result *mcp.CallToolResult }

func (openQuestion) Error() string { return "the person has yet to answer" }

// ask puts a question to the person, and returns nil for a yes. Only with an older client does it wait for one.
func (s *Server) ask(ctx context.Context, c *call, tenant *database.Tenant, details string) error {
	question := mcp.ElicitationParams{
		Message:         fmt.Sprintf("Run this on %s?\n\n%s", s.placeInWords(tenant), details),
		RequestedSchema: json.RawMessage(confirmationForm),
	}
	if server.IsModernRequest(ctx) {
		state := s.signer.Issue(confirmationSubject(ctx, c, tenant), time.Now())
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

// confirmationSubject is all that a confirmation is good for.
func confirmationSubject(ctx context.Context, c *call, tenant *database.Tenant) []byte {
	subject, _ := json.Marshal(struct {
		Caller, Tenant, Tool string
		Arguments            map[string]json.RawMessage
	}{caller.From(ctx).Name, tenant.ID, c.tool.name, c.given}) // strings and valid JSON cannot fail
	return subject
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
