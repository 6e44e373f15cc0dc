// Package e2e tests the built server with other people's clients: the official conformance suite, the
// Inspector's CLI and the official Go SDK. It needs the build tag e2e, and `npm ci` in this directory.
package e2e
