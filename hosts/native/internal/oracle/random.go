package oracle

import (
	"math/rand/v2"
	"slices"
)

// dice are the only source of chance, so that a seed gives the same world or query every time.
type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// between includes both ends.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// pickSome returns up to n different choices, in a random order.
func pickSome[T any](d dice, n int, choices []T) []T {
	shuffled := slices.Clone(choices)
	d.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	return shuffled[:min(n, len(shuffled))]
}

// weighted returns the index of one of the weights, in proportion to them.
func (d dice) weighted(weights ...int) int {
	total := 0
	for _, weight := range weights {
		total += weight
	}
	roll, i := d.IntN(total), 0
	for ; roll >= weights[i]; i++ {
		roll -= weights[i]
	}
	return i
}

// onlyIf is a weight that counts only under a condition.
func onlyIf(condition bool, weight int) int {
	if condition {
		return weight
	}
	return 0
}

func mapped[T, U any](values []T, change func(T) U) []U {
	changed := make([]U, len(values))
	for i, value := range values {
		changed[i] = change(value)
	}
	return changed
}

func filtered[T any](values []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(values), func(value T) bool { return !keep(value) })
}
