package caller

import "context"

// DownloadPath is the route under which files are served.
const DownloadPath = "/exports/"

// Downloads is the zero value for a caller who cannot download, as on stdio.
type Downloads struct {
	// URL is DownloadPath as the caller reaches it.
	URL string
	// Subject is the same for all of one identity's tokens, and empty with no authentication.
	Subject string
}

type downloadKey struct{}

// WithDownloads returns a context that carries the offer.
func WithDownloads(ctx context.Context, offer Downloads) context.Context {
	return context.WithValue(ctx, downloadKey{}, offer)
}

// DownloadsFrom returns the offer that ctx carries.
func DownloadsFrom(ctx context.Context) Downloads {
	offer, _ := ctx.Value(downloadKey{}).(Downloads)
	return offer
}
