// Package spelling finds the names that a mistyped one most likely meant.
package spelling

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// maxLength bounds the quadratic comparison. No name in a database is longer.
const maxLength = 256

// A name may have one slip for each lettersPerSlip, and a part of it counts from shortestPart letters.
const lettersPerSlip, shortestPart = 3, 3

// Nearest returns up to most candidates, closest first: those within a few slips of name, and those
// that hold it or that it holds. Case and separators do not count.
func Nearest(name string, candidates []string, most int) []string {
	type match struct {
		candidate string
		distance  int
	}
	typed := fold(name)
	if len(typed) == 0 || len(typed) > maxLength {
		return nil
	}
	var matches []match
	for _, candidate := range candidates {
		known := fold(candidate)
		if len(known) > maxLength {
			continue
		}
		if d := distance(typed, known); d <= max(len(typed), len(known))/lettersPerSlip || oneHoldsTheOther(typed, known) {
			matches = append(matches, match{candidate, d})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.distance, b.distance) })
	var nearest []string
	for _, m := range matches {
		if len(nearest) < most && !slices.Contains(nearest, m.candidate) {
			nearest = append(nearest, m.candidate)
		}
	}
	return nearest
}

func fold(name string) []rune {
	return []rune(strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return unicode.ToLower(r)
	}, name))
}

func oneHoldsTheOther(a, b []rune) bool {
	return min(len(a), len(b)) >= shortestPart && (strings.Contains(string(a), string(b)) || strings.Contains(string(b), string(a)))
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range a {
		current[0] = i + 1
		for j := range b {
			best := previous[j]
			if a[i] != b[j] {
				best = 1 + min(best, previous[j+1], current[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				best = min(best, older[j-1]+1)
			}
			current[j+1] = best
		}
		older, previous, current = previous, current, older
	}
	return previous[len(b)]
}
