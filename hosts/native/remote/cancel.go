package remote

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

// ErrCancelled, as the cause of the end of Send's context, tells the server to stop the call. Any other
// end only closes the request, which a write that has begun outlasts.
var ErrCancelled = errors.New("cancelled")

const cancelTimeout = 2 * time.Second

// cancelIfAsked follows a closed request with notifications/cancelled. By then the call has either
// stopped for the close, or is running and can be found.
func (l *Link) cancelIfAsked(ctx context.Context, s session, request Envelope, callKey string) {
	if request.ID == nil || !errors.Is(context.Cause(ctx), ErrCancelled) {
		return
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer stop()
	// The request's params give the notification the same revision and tenant.
	e := Envelope{Method: mcp.MethodNotificationCancelled, Params: request.Params}
	message := fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{"requestId":%s}}`, e.Method, request.ID)
	if reply, err := l.post(ctx, s, e, message, callKey); err == nil {
		_ = reply.Body.Close()
	}
}
