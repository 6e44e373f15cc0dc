package admission_test

import (
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/admission"
)

func TestAStateIsGoodOnceForFiveMinutesForItsSubject(t *testing.T) {
	now, subject := time.Unix(1767225600, 0), []byte("DROP TABLE a")
	state := admission.NewSigner("shared").Issue(subject, "terms", now)
	other := admission.NewSigner("shared")
	fails := func(signer *admission.Signer, state, subject string, after time.Duration, want error) {
		t.Helper()
		_, err := signer.Redeem(state, []byte(subject), now.Add(after))
		mcptest.Equal(t, err, want)
	}
	fails(other, state, "DROP TABLE b", 0, admission.ErrForeign)
	fails(other, "9"+state, "DROP TABLE a", 0, admission.ErrForeign)
	fails(other, strings.Replace(state, "terms", "other", 1), "DROP TABLE a", 0, admission.ErrForeign)
	fails(admission.NewSigner(""), state, "DROP TABLE a", 0, admission.ErrForeign)
	fails(other, state, "DROP TABLE a", 301*time.Second, admission.ErrExpired)
	terms, err := other.Redeem(state, subject, now)
	mcptest.Must(t, err)
	mcptest.Equal(t, terms, "terms")
	fails(other, state, "DROP TABLE a", 299*time.Second, admission.ErrUsed)
}
