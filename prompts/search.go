package prompts

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
)

// Section is the text under one "##" heading of a guide.
type Section struct {
	Guide   string `json:"guide"`
	Heading string `json:"heading"`
	Text    string `json:"text"`
}

// BM25's usual constants, and how many mentions in the text one in a heading or the keywords is worth.
const (
	saturation    = 1.2
	lengthPenalty = 0.75
	headingWeight = 4
	keywordWeight = 3
)

// posting is a term's presence in a section.
type posting struct {
	section int
	// mentions are weighted by their places.
	mentions, score float64
	// isSubject says that it is in the heading or the keywords.
	isSubject bool
}

type index struct {
	sections []Section
	postings map[string][]posting
}

var guideIndex = sync.OnceValue(func() index { return newIndex(sources(files)) })

// Search returns up to most sections that match the query, best first. It returns none unless the guides answer it.
func Search(query string, most int) []Section {
	x := guideIndex()
	ranked := x.rank(query)
	if !x.answers(query, ranked) {
		return []Section{}
	}
	return x.sectionsOf(first(ranked, most))
}

// Nearest returns up to most sections that have any word of the query, best first, however poorly they match.
func Nearest(query string, most int) []Section {
	x := guideIndex()
	return x.sectionsOf(first(x.rank(query), most))
}

func first(ranked []int, most int) []int { return ranked[:min(max(most, 0), len(ranked))] }

func (x index) sectionsOf(ranked []int) []Section {
	sections := make([]Section, len(ranked))
	for i, section := range ranked {
		sections[i] = x.sections[section]
	}
	return sections
}

// rank lists the sections that have any term of the query, best first.
func (x index) rank(query string) []int {
	scores := map[int]float64{}
	wanted := terms(query)
	slices.Sort(wanted)
	for _, term := range slices.Compact(wanted) {
		for _, p := range x.postings[term] {
			scores[p.section] += p.score
		}
	}
	return slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
}

// rarity is BM25's weight for a term that this many sections hold.
func (x index) rarity(holders int) float64 {
	return math.Log(1 + (float64(len(x.sections)-holders)+0.5)/(float64(holders)+0.5))
}

func newIndex(guides []Guide) index {
	x := index{postings: map[string][]posting{}}
	var lengths []float64
	var total float64
	for _, guide := range guides {
		for _, source := range strings.Split(guide.Text, "\n## ")[1:] {
			heading, body, _ := strings.Cut(source, "\n")
			text, keywords := cutKeywords(body)
			section := Section{guide.Name, heading, strings.TrimSpace(text)}
			// A sheet that two guides include is found once.
			if slices.ContainsFunc(x.sections, func(s Section) bool { return s.Text == section.Text }) {
				continue
			}
			counts := map[string]float64{}
			count := func(text string, weight float64) float64 {
				found := terms(text)
				for _, term := range found {
					counts[term] += weight
				}
				return float64(len(found))
			}
			length := count(text, 1) + count(guide.Title, 1) + count(heading, headingWeight) + count(keywords, keywordWeight)
			subject := terms(heading + " " + keywords)
			for term, n := range counts {
				x.postings[term] = append(x.postings[term], posting{section: len(x.sections), mentions: n, isSubject: slices.Contains(subject, term)})
			}
			x.sections, lengths, total = append(x.sections, section), append(lengths, length), total+length
		}
	}
	// Work out each BM25 score now, so that a search only adds.
	sections := float64(len(x.sections))
	for _, postings := range x.postings {
		rarity := x.rarity(len(postings))
		for i, p := range postings {
			norm := 1 - lengthPenalty + lengthPenalty*lengths[p.section]*sections/total
			postings[i].score = rarity * p.mentions * (saturation + 1) / (p.mentions + saturation*norm)
		}
	}
	return x
}
