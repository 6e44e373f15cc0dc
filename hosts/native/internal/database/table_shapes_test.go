package database

import (
	"testing"
	"testing/synctest"

	"kwdb-mcp-server/core/result"
)

// The call that reads a definition for all may need the connection that the waiting call has leased.
func TestACallThatWaitsForADefinitionLetsGoOfItsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tenant, released, queries := &Tenant{}, make(chan struct{}), 0
		reader := vetting{tenant: tenant, sharesNames: true, query: func(Vetted) (result.Rows, error) {
			<-released
			return result.Rows{}, nil
		}}
		waiter := vetting{tenant: tenant, sharesNames: true, releaseHeld: func() { close(released) }, query: func(Vetted) (result.Rows, error) {
			queries++
			return result.Rows{}, nil
		}}
		key, seen, path := shapeKey{name: "t"}, tableShape{signature: "1"}, []string{"t"}
		go func() { _, _ = reader.kept(key, seen, path) }()
		synctest.Wait()
		if table, err := waiter.kept(key, seen, path); err != nil || table.Name != "t" || queries > 0 {
			t.Errorf("the waiting call got %+v and the error %v, after %d queries of its own", table, err, queries)
		}
	})
}
