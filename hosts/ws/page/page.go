// Package page holds the debug console's front end: plain ES modules, served as they are.
package page

import (
	"embed"
	"strings"
)

// Files has index.html at its root and everything else under assets/.
//
//go:embed index.html assets
var Files embed.FS

var (
	//go:embed app/app.html
	appPage string
	//go:embed app/app.js
	appScript string
	//go:embed assets/viewer.js
	viewerScript string
	//go:embed assets/viewer.css
	viewerStyle string
	//go:embed assets/vendor/uPlot.iife.min.js
	uPlotScript string
	//go:embed assets/vendor/uPlot.min.css
	uPlotStyle string
)

// ChartApp is the console's chart viewer as an MCP App: one HTML document that loads nothing.
func ChartApp() string {
	return strings.Replace(appPage, "<!-- inlined files -->", "<style>"+uPlotStyle+viewerStyle+"</style>"+
		"<script>"+uPlotScript+"</script>"+
		`<script type="module">`+viewerScript+"</script>"+
		`<script type="module">`+appScript+"</script>", 1)
}
