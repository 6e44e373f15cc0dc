// Package release is the one table of what differs between versions of KWDB.
package release

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Version is a release of KWDB. The zero value, for a version that is not known, is taken for the newest.
type Version struct{ major, minor, patch int }

// The oldest supported release, and the newest that the server has been run against.
var (
	oldest = Version{2, 2, 0}
	newest = Version{3, 2, 1}
)

// Supported is the supported versions in words.
const Supported = "2.2 to 3.2"

// Untried says what a later version is taken for.
const Untried = "It is treated as 3.3, which the server knows from its manual but has not been run against."

var versionPattern = regexp.MustCompile(`(\d+)\.(\d+)(?:\.(\d+))?`)

// Parse finds the version in text such as "V3.2.1" or "KaiwuDB 2.2.2 (x86_64…)".
func Parse(text string) Version {
	var parts [3]int
	if match := versionPattern.FindStringSubmatch(text); match != nil {
		for i := range parts {
			parts[i], _ = strconv.Atoi(match[i+1]) // a missing patch is 0
		}
	}
	return Version{parts[0], parts[1], parts[2]}
}

func (v Version) before(other Version) bool {
	return v != Version{} && slices.Compare([]int{v.major, v.minor, v.patch}, []int{other.major, other.minor, other.patch}) < 0
}

// IsTooOld reports a version before the supported ones. Those refuse a time-series query inside a transaction.
func (v Version) IsTooOld() bool { return v.before(oldest) }

// IsUntried reports a version that is not known, or of a later series than the supported ones.
func (v Version) IsUntried() bool { return !v.before(Version{newest.major, newest.minor + 1, 0}) }

// Name is a version's text without the details of its build: "KaiwuDB V3.2.1".
func Name(text string) string {
	name, _, _ := strings.Cut(text, " (")
	return name
}
