// Package page holds the debug console's front end: plain ES modules, served as they are.
package page

import "embed"

// Files has index.html at its root and everything else under assets/.
//
//go:embed index.html assets
var Files embed.FS
