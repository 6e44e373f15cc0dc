package prompts

import (
	"slices"
	"strings"
)

// A BM25 score orders the sections for one query, but cannot say whether the best of them is any good.
// That is judged here, by how much of the query a section covers, from 0 to 1.
const (
	// goodCoverage by one of the judgedSections best sections makes an answer.
	goodCoverage   = 0.34
	judgedSections = 4
	// fairCoverage is enough for a query that is mostlyKnown: other sections have the rest of its words.
	fairCoverage = 0.28
	mostlyKnown  = 0.75

	// A word in a heading or the keywords is covered whole. One in the text counts less.
	repeatedMention = 0.75
	singleMention   = 0.5
)

// Fillers say nothing of a question's subject. Unlike the stop words, they still help to rank.
// A Chinese one comes before those that are a part of it.
const (
	fillers = " about after all am any best but cannot did example examples get has have help if into need no not our please " +
		"s so some t there use using versus vs want was way we where will won would your "
	chineseFillers = "请问 如何 怎么办 怎么样 怎么 怎样 为什么 什么 哪些 哪里 多少 是否 可以 能否 需要 应该 支持 一个 一下 每个 某个 正在 " +
		"方法 步骤 处理 最佳实践 数据库 数据 的 了 吗 呢 是 在 和 与 有 给 把 从 到 很 我 想 能"
)

// answers reports whether the sections that rank first are about the query.
func (x index) answers(query string, ranked []int) bool {
	wanted := units(query)
	if len(wanted) == 0 { // the fillers are all that was asked for
		return true
	}
	coverage, known := x.coverageOf(wanted)
	enough := goodCoverage
	if known >= mostlyKnown {
		enough = fairCoverage
	}
	return slices.ContainsFunc(first(ranked, judgedSections), func(section int) bool { return coverage[section] >= enough })
}

// coverageOf gives the part of a query that each section covers, and the part that any guide has.
// A word counts by its rarity, so one that no guide has counts most.
func (x index) coverageOf(query []unit) (bySection []float64, known float64) {
	bySection = make([]float64, len(x.sections))
	total := 0.0
	for _, u := range query {
		covered := map[int]float64{}
		for _, term := range u.terms {
			for _, p := range x.postings[term] {
				covered[p.section] = max(covered[p.section], p.coverage())
			}
		}
		weight := u.words * x.rarity(max(len(covered), 1))
		for section, coverage := range covered {
			bySection[section] += weight * coverage
		}
		if total += weight; len(covered) > 0 {
			known += weight
		}
	}
	for i := range bySection {
		bySection[i] /= total
	}
	return bySection, known / total
}

func (p posting) coverage() float64 {
	switch {
	case p.isSubject:
		return 1
	case p.mentions > 1:
		return repeatedMention
	}
	return singleMention
}

// unit is a piece of a query, worth so many words, which a section covers if it has any of the terms.
type unit struct {
	terms []string
	words float64
}

func units(query string) (found []unit) {
	for _, run := range runs(query) {
		if strings.ContainsFunc(run, isChinese) {
			found = append(found, chineseUnits(run)...)
		} else if !strings.Contains(fillers, " "+run+" ") {
			for _, term := range appendWord(nil, run) {
				found = append(found, unit{[]string{term}, 1})
			}
		}
	}
	return found
}

// chineseUnits takes a character for half a word, covered by either pair that it is in. A pair that
// straddles two words is in no guide, and must not count against the query.
func chineseUnits(run string) (found []unit) {
	for filler := range strings.FieldsSeq(chineseFillers) {
		run = strings.ReplaceAll(run, filler, " ")
	}
	for stretch := range strings.FieldsSeq(run) {
		characters := []rune(stretch)
		for i := range characters {
			withNeighbours := characters[max(i-1, 0):min(i+2, len(characters))]
			found = append(found, unit{appendPairs(nil, withNeighbours), 0.5})
		}
	}
	return found
}
