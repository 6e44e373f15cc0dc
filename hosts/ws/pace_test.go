package ws

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"kwdb-mcp-server/hosts/native/limits"
	"kwdb-mcp-server/hosts/native/remote"
)

func TestARefusalSlowsThePollingForAWhile(t *testing.T) {
	limit := limits.New(1)
	_ = limit.Enter("caller", "", time.Now())
	asText := errors.New("History query failed: refused: " + limit.Enter("caller", "", time.Now()).Error())
	for _, refusal := range []error{asText, &remote.StatusError{Code: http.StatusTooManyRequests}} {
		synctest.Test(t, func(t *testing.T) {
			p := pace{usual: historyInterval}
			expect := func(after error, want time.Duration) {
				t.Helper()
				started := time.Now()
				if p.wait(context.Background(), after); time.Since(started) != want {
					t.Errorf("after %v: waited %s, want %s", after, time.Since(started), want)
				}
			}
			expect(errors.New("another failure"), historyInterval)
			expect(refusal, slowInterval)
			expect(nil, slowInterval)
			time.Sleep(slowPeriod)
			expect(nil, historyInterval)
		})
	}
}
