// Package lazy puts work off until its first use, which keeps the server's start short.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is regexp.MustCompile, done once, at the first call.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
