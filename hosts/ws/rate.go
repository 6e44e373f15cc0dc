package ws

import (
	"context"
	"regexp"
	"time"

	"kwdb-mcp-server/hosts/native/caller"
)

const (
	// rateLimitPatience is how long a page's read waits for its turn before the refusal is shown.
	rateLimitPatience = 20 * time.Second
	// maxRefusalBytes spares a long answer the search.
	maxRefusalBytes = 1024
)

// tooFast matches the server's refusal under --rate-limit, in a response's own text and not in a value that it quotes.
var tooFast = regexp.MustCompile(`[^\\]"(?:text|message|notice)":"[^"{]*` + caller.ErrTooFast.Error() + `[^"]* try again in ([\d.]+) s`)

// withinRateLimit repeats a read that the server found too fast. One click can take several requests, as a chart does.
func withinRateLimit(ctx context.Context, send func() (reply, error)) (reply, error) {
	giveUp := time.Now().Add(rateLimitPatience)
	for {
		answer, err := send()
		wait, isRefused := advisedWait(answer.Response)
		if !isRefused || time.Now().Add(wait).After(giveUp) || !pause(ctx, wait) {
			return answer, err
		}
	}
}

func advisedWait(response string) (wait time.Duration, isRefused bool) {
	match := tooFast.FindStringSubmatch(response[:min(len(response), maxRefusalBytes)])
	if match == nil {
		return 0, false
	}
	wait, err := time.ParseDuration(match[1] + "s")
	return wait, err == nil
}
