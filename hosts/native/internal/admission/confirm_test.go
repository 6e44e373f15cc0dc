package admission_test

import (
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/admission"
)

func TestAStateIsGoodOnceForFiveMinutesForItsSubject(t *testing.T) {
	now, subject := time.Unix(1767225600, 0), []byte("DROP TABLE a")
	state := admission.NewSigner("shared").Issue(subject, now)
	other := admission.NewSigner("shared")
	mcptest.Equal(t, other.Redeem(state, []byte("DROP TABLE b"), now), admission.ErrForeign)
	mcptest.Equal(t, other.Redeem("9"+state, subject, now), admission.ErrForeign)
	mcptest.Equal(t, admission.NewSigner("").Redeem(state, subject, now), admission.ErrForeign)
	mcptest.Equal(t, other.Redeem(state, subject, now.Add(301*time.Second)), admission.ErrExpired)
	mcptest.Equal(t, other.Redeem(state, subject, now), nil)
	mcptest.Equal(t, other.Redeem(state, subject, now.Add(299*time.Second)), admission.ErrUsed)
}
