package transport

import (
	"errors"
	"slices"
	"strings"
)

// WriteScope is the scope that an OIDC token needs to write, unless the options name another, or a role.
const WriteScope = "kwdb:write"

// policy says what an OIDC token needs to read, and to write.
type policy struct {
	read, write requirement
	// extraScopes are asked for, and never checked.
	extraScopes []string
}

// requirement is met by its scope or by its role. Either may be empty.
type requirement struct{ scope, role string }

// grants is what a token holds, by the claim that it came in.
type grants struct{ scope, scp, roles []string }

func newPolicy(o AccessOptions) (policy, error) {
	p := policy{
		read:  requirement{scope: strings.TrimSpace(o.ReadScope), role: strings.TrimSpace(o.ReadRole)},
		write: requirement{scope: strings.TrimSpace(o.WriteScope), role: strings.TrimSpace(o.WriteRole)},
	}
	// Beside a role the default would be a way around it, as a client may ask for any scope.
	if p.write.isEmpty() {
		p.write.scope = WriteScope
	}
	if strings.ContainsFunc(p.read.scope+p.write.scope, isIllegalInScope) {
		return p, errors.New("--oidc-read-scope and --oidc-write-scope each take one scope, in ASCII with no spaces or quotes")
	}
	for scope := range strings.FieldsSeq(strings.ReplaceAll(o.ExtraScopes, ",", " ")) {
		if strings.ContainsFunc(scope, isIllegalInScope) {
			return p, errors.New("--oidc-extra-scopes takes scopes in ASCII with no quotes, between commas or spaces")
		}
		if scope != p.read.scope && !slices.Contains(p.extraScopes, scope) {
			p.extraScopes = append(p.extraScopes, scope)
		}
	}
	return p, nil
}

// isIllegalInScope follows RFC 6749, section 3.3.
func isIllegalInScope(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }

func (p policy) mayRead(held grants) bool {
	return p.read.isEmpty() || p.read.isMetBy(held) || p.mayWrite(held)
}

func (p policy) mayWrite(held grants) bool { return p.write.isMetBy(held) }

func (r requirement) isEmpty() bool { return r == requirement{} }

func (r requirement) isMetBy(held grants) bool {
	return holds(held.scope, r.scope) || holds(held.scp, r.scope) || holds(held.scp, withoutAPI(r.scope)) || holds(held.roles, r.role)
}

func holds(names []string, name string) bool { return name != "" && slices.Contains(names, name) }

// withoutAPI gives the kwdb.write that Entra puts in scp, when a client asks for api://id/kwdb.write.
func withoutAPI(scope string) string {
	if !strings.Contains(scope, "://") {
		return scope
	}
	return scope[strings.LastIndex(scope, "/")+1:]
}

func (r requirement) String() string {
	var ways []string
	if r.scope != "" {
		ways = append(ways, "the scope "+r.scope)
	}
	if r.role != "" {
		ways = append(ways, "the role "+r.role)
	}
	return strings.Join(ways, " or ")
}
