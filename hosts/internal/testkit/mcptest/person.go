package mcptest

import (
	"context"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
)

// Person answers a client's elicitations. The zero value declines.
type Person struct {
	Accepts  atomic.Bool
	question atomic.Value
}

// Elicit implements client.ElicitationHandler.
func (p *Person) Elicit(_ context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	p.question.Store(request.Params.Message)
	answer := mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionDecline}
	if p.Accepts.Load() {
		answer = mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionAccept, Content: struct{}{}}
	}
	return &mcp.ElicitationResult{ElicitationResponse: answer}, nil
}

// Asked is the latest question since the previous call, or "".
func (p *Person) Asked() string {
	question, _ := p.question.Swap("").(string)
	return question
}
