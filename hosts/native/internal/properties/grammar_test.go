package properties_test

import (
	"iter"
	"maps"
	"math/rand/v2"
	"regexp"
	"strings"
)

// grammar gives the alternatives for each <name>. The first must not lead back to the name. A space
// becomes a <gap>, ␣ a plain space, and a word in capitals changes case at random.
type grammar map[string][]string

const maxNesting = 6

var grammarPart = regexp.MustCompile(`<[a-z]+>|[A-Z]{2,}| |␣`)

// with adds the alternatives of more.
func (g grammar) with(more grammar) grammar {
	sum := maps.Clone(g)
	for name, alternatives := range more {
		sum[name] = append(append([]string{}, g[name]...), alternatives...)
	}
	return sum
}

// statements expands <statement> count times, the same way on every run with the same -seed.
func (g grammar) statements(count int) iter.Seq[string] {
	return func(yield func(string) bool) {
		r := rand.New(rand.NewPCG(*seed, 0))
		for range count {
			if !yield(g.expand(r, "statement", 0)) {
				return
			}
		}
	}
}

func (g grammar) expand(r *rand.Rand, name string, depth int) string {
	template := g[name][0]
	if depth < maxNesting {
		template = g[name][r.IntN(len(g[name]))]
	}
	return grammarPart.ReplaceAllStringFunc(template, func(part string) string {
		switch {
		case part == " " && r.IntN(6) == 0:
			return g.expand(r, "gap", 0)
		case part == " " || part == "␣":
			return " "
		case part[0] == '<':
			return g.expand(r, strings.Trim(part, "<>"), depth+1)
		case r.IntN(3) == 0:
			return strings.ToLower(part)
		}
		return part
	})
}

// layout is what both engines pass over, between tokens and after a statement.
var layout = grammar{
	"gap": {"\n", "\r\n", "\t", "\f", "\r", "/**/", "/*␣;␣'␣*/", "/*␣/*␣LIMIT␣1␣*/␣WHERE␣*/", "--␣'␣LIMIT␣1\n", "--␣/*␣;\r\n"},
	"end": {"", "", ";", " ; ;", "␣--␣done", "; --␣LIMIT␣1", "␣/*␣;␣*/", "\n"},
}
