package admission

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/native/caller"
)

var start = time.Unix(1767225600, 0)

func expect(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestEachCallerHasARateOfItsOwn(t *testing.T) {
	l := NewLimits(2)
	expect(t, l.Enter("a", "", start), nil)
	expect(t, l.Enter("a", "", start), nil)
	expect(t, l.Enter("a", "", start), caller.ErrTooFast)
	expect(t, l.Enter("b", "", start), nil)
	expect(t, l.Enter("a", "", start.Add(500*time.Millisecond)), nil)
}

func TestAStalledTenantLeavesRoom(t *testing.T) {
	l := NewLimits(0)
	for tenant := range maxCalls / maxCallsPerTenant {
		for range maxCallsPerTenant {
			expect(t, l.Enter("a", strconv.Itoa(tenant), start), nil)
		}
		expect(t, l.Enter("a", strconv.Itoa(tenant), start), errBusy)
	}
	expect(t, l.Enter("a", "another", start), errBusy)
	l.Leave("0")
	expect(t, l.Enter("a", "another", start), nil)
}

func TestCallersAreBoundedAndForgotten(t *testing.T) {
	l := NewLimits(1)
	for n := range maxCallers {
		expect(t, l.Enter(strconv.Itoa(n), "", start), nil)
		l.Leave("")
	}
	expect(t, l.Enter("late", "", start), errBusy)
	expect(t, l.Enter("late", "", start.Add(2*time.Second)), nil)
	if len(l.byCaller) != 1 {
		t.Errorf("%d callers are remembered", len(l.byCaller))
	}
}
