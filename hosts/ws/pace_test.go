package ws

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"kwdb-mcp-server/hosts/native/remote"
)

func TestARefusalSlowsThePollingForAWhile(t *testing.T) {
	refusal := &remote.StatusError{Code: http.StatusTooManyRequests}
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
