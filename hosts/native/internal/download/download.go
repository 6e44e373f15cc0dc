// Package download tells a tool where its HTTP caller can fetch files, and who that caller is.
package download

import "context"

// Path is the route under which files are served.
const Path = "/exports/"

// Offer is the zero value for a caller who cannot download, as on stdio.
type Offer struct {
	// URL is Path as the caller reaches it.
	URL string
	// Subject is the same for all of one identity's tokens, and empty with no authentication.
	Subject string
}

type contextKey struct{}

// With returns a context that carries the offer.
func With(ctx context.Context, offer Offer) context.Context {
	return context.WithValue(ctx, contextKey{}, offer)
}

// From returns the offer that ctx carries.
func From(ctx context.Context) Offer {
	offer, _ := ctx.Value(contextKey{}).(Offer)
	return offer
}
