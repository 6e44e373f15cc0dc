package prompts

import (
	"cmp"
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

type posting struct {
	section int
	score   float64
}

type index struct {
	sections []Section
	postings map[string][]posting
}

var guideIndex = sync.OnceValue(func() index { return newIndex(sources(files)) })

// Search returns up to most sections that match the query, best first.
func Search(query string, most int) []Section { return guideIndex().search(query, most) }

func (x index) search(query string, most int) []Section {
	ranked := make([]posting, len(x.sections))
	for i := range ranked {
		ranked[i].section = i
	}
	wanted := terms(query)
	slices.Sort(wanted)
	for _, term := range slices.Compact(wanted) {
		for _, p := range x.postings[term] {
			ranked[p.section].score += p.score
		}
	}
	slices.SortStableFunc(ranked, func(a, b posting) int { return cmp.Compare(b.score, a.score) })
	found := []Section{}
	for _, e := range ranked {
		if e.score == 0 || len(found) >= most {
			break
		}
		found = append(found, x.sections[e.section])
	}
	return found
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
			for term, n := range counts {
				x.postings[term] = append(x.postings[term], posting{len(x.sections), n})
			}
			x.sections, lengths, total = append(x.sections, section), append(lengths, length), total+length
		}
	}
	// Turn each count into its BM25 score, so that a search only adds.
	sections := float64(len(x.sections))
	for _, postings := range x.postings {
		holders := float64(len(postings))
		rarity := math.Log(1 + (sections-holders+0.5)/(holders+0.5))
		for i, p := range postings {
			norm := 1 - lengthPenalty + lengthPenalty*lengths[p.section]*sections/total
			postings[i].score = rarity * p.score * (saturation + 1) / (p.score + saturation*norm)
		}
	}
	return x
}
