package transport

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
)

const maxIssuerMetadataBytes = 1 << 20

// misconfiguredError is an errIssuerDown that no waiting mends.
type misconfiguredError string

func (e misconfiguredError) Error() string { return string(e) }
func (misconfiguredError) Unwrap() error   { return errIssuerDown }

type issuerMetadata struct {
	Issuer  string `json:"issuer"`
	KeysURL string `json:"jwks_uri"`
}

// metadataURLs are where an issuer may describe itself. OpenID Connect appends to its path, and RFC 8414 goes before it.
func metadataURLs(issuerURL string) (urls []string) {
	issuer, _ := url.Parse(issuerURL) // newIssuer has checked it
	origin, path := issuer.Scheme+"://"+issuer.Host, strings.TrimSuffix(issuer.EscapedPath(), "/")
	for _, wellKnown := range []string{"/.well-known/openid-configuration", "/.well-known/oauth-authorization-server"} {
		urls = append(urls, origin+path+wellKnown, origin+wellKnown+path)
	}
	return slices.Compact(urls)
}

// discoverKeys stands in for go-oidc's discovery, which knows only the first of metadataURLs.
func discoverKeys(issuerURL string) (oidc.KeySet, error) {
	ctx, cancel := context.WithTimeout(context.Background(), issuerTimeout)
	defer cancel()
	var firstFailure error
	for _, address := range metadataURLs(issuerURL) {
		metadata, err := fetchIssuerMetadata(ctx, address)
		if err == nil && metadata.Issuer == "" {
			continue
		}
		if err == nil {
			err = metadata.check(issuerURL)
		}
		if err == nil {
			return oidc.NewRemoteKeySet(oidc.ClientContext(context.Background(), &http.Client{Timeout: issuerTimeout}), metadata.KeysURL), nil
		}
		firstFailure = cmp.Or(firstFailure, err)
	}
	if firstFailure != nil {
		return nil, firstFailure
	}
	return nil, misconfiguredError(fmt.Sprintf("--oidc-issuer is %q, which has no metadata at /.well-known/openid-configuration or "+
		"/.well-known/oauth-authorization-server: it must be the URL in the tokens' iss claim", issuerURL))
}

// fetchIssuerMetadata gives the zero value if the address holds none, and an error if a later try may succeed.
func fetchIssuerMetadata(ctx context.Context, address string) (issuerMetadata, error) {
	var metadata issuerMetadata
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return metadata, fmt.Errorf("%w: %w", errIssuerDown, err)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return metadata, fmt.Errorf("%w: %w", errIssuerDown, err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxIssuerMetadataBytes))
	switch status := reply.StatusCode; {
	case err != nil:
		return metadata, fmt.Errorf("%w: %w", errIssuerDown, err)
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return metadata, fmt.Errorf("%w: %s answers %s", errIssuerDown, address, reply.Status)
	case status != http.StatusOK || json.Unmarshal(body, &metadata) != nil: // some sites give their home page for any path
		return issuerMetadata{}, nil
	}
	return metadata, nil
}

func (m issuerMetadata) check(configured string) error {
	if m.Issuer != configured {
		cure := "they must be the same"
		if strings.TrimSuffix(configured, "/") == strings.TrimSuffix(m.Issuer, "/") {
			cure += ", trailing slash included"
		}
		return misconfiguredError(fmt.Sprintf("--oidc-issuer is %q, but the issuer calls itself %q: %s", configured, m.Issuer, cure))
	}
	if m.KeysURL == "" {
		return misconfiguredError("the issuer's metadata has no jwks_uri, so its tokens cannot be checked: set it to sign JWT access tokens, and to publish its keys")
	}
	return nil
}
