package transport_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/transport"
)

type verdict string

const (
	writes     verdict = "writes"
	stepsUp    verdict = "reads, and may step up"
	reads      verdict = "reads"
	mayNotRead verdict = "may not read"
	invalid    verdict = "invalid"
)

func newGate(t *testing.T, issuer *mcptest.Issuer, o transport.AccessOptions) *transport.Gate {
	o.Issuer, o.Audience = issuer.URL, mcptest.Audience
	gate, err := transport.NewGate(o)
	mcptest.Must(t, err)
	return gate
}

func judge(t *testing.T, gate *transport.Gate, token string) verdict {
	identity, err := gate.Identify(t.Context(), "Bearer "+token)
	switch {
	case errors.Is(err, transport.ErrInvalid):
		return invalid
	case errors.Is(err, transport.ErrMayNotRead):
		return mayNotRead
	case err != nil:
		return verdict(err.Error())
	case identity.MayStepUp && identity.ReadOnly:
		return stepsUp
	case identity.ReadOnly:
		return reads
	}
	return writes
}

// checkClaims wants a verdict on the token with each set of claims.
func checkClaims(t *testing.T, o transport.AccessOptions, verdicts map[string]verdict) {
	t.Helper()
	issuer := mcptest.NewIssuer(t)
	gate := newGate(t, issuer, o)
	for claims, want := range verdicts {
		if got := judge(t, gate, issuer.Token(claims)); got != want {
			t.Errorf("%s: got %q, want %q", claims, got, want)
		}
	}
}

func TestByDefaultAnyValidTokenReadsAndOneScopeWrites(t *testing.T) {
	checkClaims(t, transport.AccessOptions{}, map[string]verdict{
		`"scope":"openid kwdb:write"`:      writes,
		`"scp":["kwdb:write"]`:             writes,
		`"email":"a@example.com"`:          stepsUp,
		`"scope":"kwdb:writer"`:            stepsUp,
		`"scp":["write",""]`:               stepsUp,
		`"roles":["kwdb:write",""]`:        stepsUp,
		`"roles":{"a":1},"realm_access":7`: stepsUp,
		`"scope":7`:                        invalid,
		`"aud":"other"`:                    invalid,
		`"iss":"https://other.example"`:    invalid,
		`"exp":1767225600`:                 invalid,
		`"sub":""`:                         invalid,
	})
}

func TestEntraScopesAndRoles(t *testing.T) {
	o := transport.AccessOptions{ReadScope: "api://id/kwdb.read", WriteScope: "api://id/kwdb.write", ReadRole: "Kwdb.Reader", WriteRole: "Kwdb.Writer"}
	checkClaims(t, o, map[string]verdict{
		`"scp":"kwdb.write"`:              writes,
		`"scope":"api://id/kwdb.write"`:   writes,
		`"roles":["Kwdb.Writer"]`:         writes,
		`"scp":"profile kwdb.read"`:       stepsUp,
		`"roles":["Kwdb.Reader"]`:         stepsUp,
		`"scp":"api://other/kwdb.write"`:  mayNotRead,
		`"scope":"kwdb.write kwdb:write"`: mayNotRead,
		`"scp":"Kwdb.Writer"`:             mayNotRead,
		`"roles":["kwdb.write"]`:          mayNotRead,
	})
}

func TestKeycloakRoles(t *testing.T) {
	checkClaims(t, transport.AccessOptions{ReadRole: "grid:viewer", WriteRole: "editor"}, map[string]verdict{
		`"realm_access":{"roles":["editor"]}`:                                  writes,
		`"resource_access":{"mcp":{"roles":["editor"]}}`:                       writes,
		`"resource_access":{"grid":{"roles":["viewer"]}}`:                      reads,
		`"resource_access":{"grid":{"roles":["viewer"]}},"scope":"kwdb:write"`: reads,
		`"resource_access":{"other":{"roles":["editor","viewer"]}}`:            mayNotRead,
	})
}

func TestAnIDTokenIsRefused(t *testing.T) {
	checkClaims(t, transport.AccessOptions{}, map[string]verdict{
		`"nonce":"n"`:                        invalid,
		`"nonce":"n","scope":null`:           invalid,
		`"at_hash":"h","scope":"kwdb:write"`: invalid,
		`"c_hash":"h"`:                       invalid,
		`"typ":"ID"`:                         invalid,
		`"token_use":"id"`:                   invalid,
		`"nonce":"n","typ":"Bearer"`:         stepsUp,
		`"nonce":"n","scp":"kwdb:write"`:     writes,
	})
}

func TestOnlyTheIssuersSignatureCounts(t *testing.T) {
	issuer := mcptest.NewIssuer(t)
	gate := newGate(t, issuer, transport.AccessOptions{})
	byAStranger := mcptest.NewIssuer(t).Token(fmt.Sprintf(`"iss":%q`, issuer.URL))
	mcptest.Equal(t, judge(t, gate, byAStranger), invalid)

	const noAlgorithm = "eyJhbGciOiJub25lIn0"
	payload := strings.Split(byAStranger, ".")[1]
	mcptest.Equal(t, judge(t, gate, noAlgorithm+"."+payload+"."), invalid)
}

func TestAScopeThatCannotGoInAChallengeIsRefused(t *testing.T) {
	for _, scope := range []string{"read write", `a"b`, "读"} {
		_, err := transport.NewGate(transport.AccessOptions{Issuer: "http://127.0.0.1:1", Audience: "mcp", ReadScope: scope})
		mcptest.Contains(t, fmt.Sprint(err), "one scope")
	}
}
