package mcptest

import (
	"cmp"
	"strings"
	"testing"
	"time"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// Differs fails the test if got is other.
func Differs[T comparable](t testing.TB, got, other T) {
	t.Helper()
	if got == other {
		t.Errorf("got %v, want anything else", got)
	}
}

// AtMost fails the test if got is over limit.
func AtMost[T cmp.Ordered](t testing.TB, got, limit T) {
	t.Helper()
	if got > limit {
		t.Errorf("got %v, want at most %v", got, limit)
	}
}

// Above fails the test unless got is over floor.
func Above[T cmp.Ordered](t testing.TB, got, floor T) {
	t.Helper()
	if got <= floor {
		t.Errorf("got %v, want more than %v", got, floor)
	}
}

// Contains fails the test unless text holds every fragment.
func Contains(t testing.TB, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("%q is missing from: %.3000s", fragment, text)
		}
	}
}

// StartsWith fails the test unless text starts with start.
func StartsWith(t testing.TB, text, start string) {
	t.Helper()
	Equal(t, text[:min(len(start), len(text))], start)
}

// EndsWith fails the test unless text ends with end.
func EndsWith(t testing.TB, text, end string) {
	t.Helper()
	Equal(t, text[max(len(text)-len(end), 0):], end)
}

// Lacks fails the test if text holds any fragment.
func Lacks(t testing.TB, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if strings.Contains(text, fragment) {
			t.Errorf("%q should not be in: %.3000s", fragment, text)
		}
	}
}

// Eventually waits for a condition. The deadline is only there to end a test that would hang.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
