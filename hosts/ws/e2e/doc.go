// Package e2e drives the debug console in headless Chromium. Its tests need the build tag e2e, and
// chromium on PATH or its path in $CHROMIUM.
package e2e
