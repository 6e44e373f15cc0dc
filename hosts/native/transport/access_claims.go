package transport

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
)

// claims is what is read of every verified token.
type claims struct {
	Email    string `json:"email"`
	Username string `json:"preferred_username"`
	Scope    words  `json:"scope"`
	Scp      words  `json:"scp"`

	KeycloakType    string `json:"typ"`
	CognitoUse      string `json:"token_use"`
	AccessTokenHash string `json:"at_hash"`
	CodeHash        string `json:"c_hash"`
	Nonce           string `json:"nonce"`
}

func (c claims) displayName() string { return cmp.Or(c.Email, c.Username) }

// isIDToken finds the marks of a token that proves a login to a client, and grants nothing. Not every one has any.
func (c claims) isIDToken() bool {
	saysSo := c.KeycloakType == "ID" || c.CognitoUse == "id"
	hasHash := c.AccessTokenHash != "" || c.CodeHash != ""
	// Some issuers copy the nonce into an access token too.
	looksLikeAccessToken := c.KeycloakType == "Bearer" || c.Scope != nil || c.Scp != nil
	return saysSo || hasHash || c.Nonce != "" && !looksLikeAccessToken
}

// words is a list, or words in one string: issuers differ.
type words []string

func (w *words) UnmarshalJSON(value []byte) error {
	var text *string
	if json.Unmarshal(value, &text) != nil || text == nil {
		return json.Unmarshal(value, (*[]string)(w))
	}
	*w = strings.Fields(*text)
	return nil
}

// rolesIn gives Entra's roles, and Keycloak's of the realm and of clients. A client's are named
// client:role, and the audience's also by the role alone.
func rolesIn(token *oidc.IDToken, audience string) []string {
	type roleList struct {
		Roles []string `json:"roles"`
	}
	var c struct {
		roleList
		Realm   roleList            `json:"realm_access"`
		Clients map[string]roleList `json:"resource_access"`
	}
	_ = token.Claims(&c) // a claim of another shape is skipped, and so grants nothing
	roles := slices.Concat(c.Roles, c.Realm.Roles, c.Clients[audience].Roles)
	for client, list := range c.Clients {
		for _, role := range list.Roles {
			roles = append(roles, client+":"+role)
		}
	}
	return roles
}
