package confirm_test

import (
	"testing"
	"time"

	"kwdb-mcp-server/hosts/native/confirm"
	"kwdb-mcp-server/hosts/native/mcptest"
)

func TestAStateIsGoodOnceForFiveMinutesForItsSubject(t *testing.T) {
	now, subject := time.Unix(1767225600, 0), []byte("DROP TABLE a")
	state := confirm.NewSigner("shared").Issue(subject, now)
	other := confirm.NewSigner("shared")
	mcptest.Equal(t, other.Redeem(state, []byte("DROP TABLE b"), now), confirm.ErrForeign)
	mcptest.Equal(t, other.Redeem("9"+state, subject, now), confirm.ErrForeign)
	mcptest.Equal(t, confirm.NewSigner("").Redeem(state, subject, now), confirm.ErrForeign)
	mcptest.Equal(t, other.Redeem(state, subject, now.Add(301*time.Second)), confirm.ErrExpired)
	mcptest.Equal(t, other.Redeem(state, subject, now), nil)
	mcptest.Equal(t, other.Redeem(state, subject, now.Add(299*time.Second)), confirm.ErrUsed)
}
