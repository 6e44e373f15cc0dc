package oracle

import (
	"strconv"
	"strings"
)

// conjuncts are the conditions that a WHERE joins with AND.
func (g *generator) conjuncts(r relation) []*part {
	var conditions []*part
	if r.table != nil && (g.isEveryday || g.chance(50)) {
		if g.chance(45) {
			conditions = append(conditions, g.deviceFilter(r)...)
		}
		if g.chance(55) {
			conditions = append(conditions, g.timeFilter(r.time())...)
		}
	}
	switch {
	case g.isEveryday && g.chance(30):
		conditions = append(conditions, g.comparison(pick(g.dice, r.columns...)))
	case !g.isEveryday && g.chance(75):
		for range pick(g.dice, 1, 1, 1, 2) {
			conditions = append(conditions, g.condition(r, 2))
		}
	}
	if g.chance(30) {
		return pickSome(g.dice, len(conditions), conditions)
	}
	return conditions
}

// deviceFilter picks devices by all or some of their primary tags, or by an ordinary one.
func (g *generator) deviceFilter(r relation) []*part {
	tags := r.primaryTags()
	switch g.weighted(60, 20, 20) {
	case 1:
		tags = pickSome(g.dice, g.between(1, len(tags)), tags)
	case 2:
		tags = pickSome(g.dice, 1, r.where(expression.isTag))
	}
	listChance, listLength := pick(g.dice, 0, 0, 0, 50, 100), g.between(2, 3)
	return mapped(tags, func(tag expression) *part {
		if g.chance(listChance) {
			return sql("{0} IN ({1})", tag.part, g.list(tag, listLength))
		}
		return sql("{0} = {1}", tag.part, g.constant(g.sample(tag)))
	})
}

// list may repeat a member.
func (g *generator) list(e expression, length int) *part {
	members := []*part{g.constant(g.sample(e))}
	for len(members) < length {
		members = append(members, g.constant(g.anySample(e)))
	}
	return commas(mapped(pickSome(g.dice, length, members), optional)...)
}

// condition is any condition, with AND, OR and NOT up to a depth.
func (g *generator) condition(r relation, depth int) *part {
	isSeries, canNest := r.table != nil, depth > 0
	switch g.weighted(30, onlyIf(isSeries, 15), onlyIf(isSeries, 20), onlyIf(isSeries, 8), 3,
		onlyIf(canNest, 20), onlyIf(canNest, 8), onlyIf(canNest, 8), onlyIf(canNest && isSeries, 7)) {
	case 0:
		return g.comparison(pick(g.dice, r.columns...))
	case 1:
		return g.comparison(pick(g.dice, r.where(expression.isTag)...))
	case 2:
		return connected("AND", g.timeFilter(r.time())...)
	case 3:
		return g.tagPuzzle(r)
	case 4:
		return g.columnAgainstColumn(r)
	case 5:
		return connected("OR", g.condition(r, depth-1), g.condition(r, depth-1))
	case 6:
		return connected("AND", g.condition(r, depth-1), g.condition(r, depth-1))
	case 7:
		inner := g.condition(r, depth-1)
		return shrinksTo(inner, sql(pick(g.dice, "NOT ({0})", "NOT ({0})", "NOT ({0})", "({0}) IS NOT TRUE"), inner))
	default:
		return connected("OR", g.deviceInPeriod(r), g.deviceInPeriod(r))
	}
}

// deviceInPeriod is about another row than the rest of the query.
func (g *generator) deviceInPeriod(r relation) *part {
	g.focus++
	return connected("AND", append(g.deviceFilter(r), g.timeFilter(r.time())...)...)
}

// tagPuzzle is a condition on tags that is more than a value or a list for each.
func (g *generator) tagPuzzle(r relation) *part {
	tag := pick(g.dice, r.primaryTags()...)
	switch g.IntN(4) {
	case 0:
		return connected("AND", sql("{0} IN ({1})", tag.part, g.list(tag, 3)), g.comparison(tag))
	case 1:
		return connected("OR", sql("{0} = {1}", tag.part, g.constant(g.sample(tag))), sql("{0} = {1}", tag.part, g.constant(g.anySample(tag))))
	}
	tags := r.primaryTags()
	if len(tags) == 1 || g.chance(25) {
		tags = pickSome(g.dice, 2, r.where(expression.isTag))
	}
	tuples := make([]*part, g.between(1, 3))
	for i := range tuples {
		at := g.focus + g.IntN(2)*g.IntN(100)
		tuples[i] = optional(sql("({0})", commas(mapped(tags, func(tag expression) *part {
			if value := tag.samples[at%len(tag.samples)]; value != null {
				return raw(value)
			}
			return raw(g.anySample(tag))
		})...)))
	}
	return sql("({0}) "+pick(g.dice, "IN", "IN", "IN", "NOT IN")+" ({1})", commas(partsOf(tags)...), commas(tuples...))
}

func (g *generator) columnAgainstColumn(r relation) *part {
	left := pick(g.dice, r.columns...)
	others := without(r.where(func(e expression) bool { return e.kind == left.kind && e.exactness != approximate }), []expression{left})
	if len(others) == 0 || left.exactness == approximate {
		return g.comparison(left)
	}
	return sql("{0} "+g.operator()+" {1}", left.part, pick(g.dice, others...).part)
}

func (g *generator) operator() string {
	return pick(g.dice, "=", "=", "<>", "!=", "<", "<=", ">", ">", ">=")
}

func (g *generator) inequality() string { return pick(g.dice, "<", "<=", ">", ">", ">=") }

// comparison is one condition on one expression.
func (g *generator) comparison(e expression) *part {
	switch {
	case g.chance(12):
		return sql("{0} "+pick(g.dice, "IS NULL", "IS NOT NULL", "IS NOT NULL"), e.part)
	case e.kind == instantKind:
		return connected("AND", g.timeFilter(e)...)
	case e.kind == boolKind:
		return sql(pick(g.dice, "{0}", "{0}", "NOT {0}", "{0} = true", "{0} = false", "{0} IS TRUE", "{0} IS NOT FALSE", "{0} <> true"), e.part)
	case e.exactness == approximate: // against a bound that no value comes near
		value, _ := strconv.ParseFloat(g.sample(e), 64) // the samples of a number are numbers
		return sql("{0} "+g.inequality()+" {1}", e.part, raw(strconv.FormatFloat(value+0.0137191, 'f', 7, 64)))
	}
	isContinuous, isText := e.kind == floatKind || e.kind == decimalKind || e.kind == wallClockKind, e.kind == textKind
	switch g.weighted(onlyIf(!isContinuous, 30)+5, onlyIf(!isText, 30)+3, onlyIf(!isText, 8)+1, onlyIf(!isContinuous, 12)+1,
		onlyIf(isText, 5+g.unusual(15)), g.unusual(20)) {
	case 0:
		return sql("{0} "+pick(g.dice, "=", "=", "=", "<>", "!=")+" {1}", e.part, g.constant(g.sample(e)))
	case 1:
		return sql("{0} "+g.inequality()+" {1}", e.part, g.constant(g.sample(e)))
	case 2:
		low, high := g.sample(e), g.anySample(e)
		if isAfter(low, high) && g.chance(90) {
			low, high = high, low
		}
		return sql("{0} "+g.maybeNot()+"BETWEEN {1} AND {2}", e.part, g.constant(low), g.constant(high))
	case 3:
		return sql("{0} "+g.maybeNot()+"IN ({1})", e.part, g.list(e, g.between(1, 4)))
	case 4:
		return g.like(e)
	default:
		return g.oddComparison(e)
	}
}

func (g *generator) maybeNot() string {
	if g.chance(8 + g.unusual(20)) {
		return "NOT "
	}
	return ""
}

func isAfter(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if errX != nil || errY != nil {
		return a > b
	}
	return x > y
}

func (g *generator) like(e expression) *part {
	text, _ := unquote(g.sample(e))
	letters := []rune(text)
	cut := min(len(letters), g.between(1, 3))
	start, end := string(letters[:cut]), string(letters[cut:])
	pattern := pick(g.dice, start+"%", start+"%", "%"+end, "%"+end+"%", text, strings.Repeat("_", cut)+end)
	operator := g.maybeNot() + pick(g.dice, "LIKE", "LIKE", "LIKE", "ILIKE")
	return sql("{0} "+operator+" {1}", e.part, g.constant("'"+strings.ReplaceAll(pattern, "'", "''")+"'"))
}

// oddComparison has a constant that the type cannot hold, a NULL, a function, or its sides the other way round.
func (g *generator) oddComparison(e expression) *part {
	isInteger, isText := e.kind == integerKind, e.kind == textKind
	switch g.weighted(onlyIf(isInteger && !e.isHuge, 25), onlyIf(isInteger, 15), onlyIf(isText, 15), 15, 6, 6,
		onlyIf(e.isNumber() && !e.isHuge, 15), onlyIf(isText, 15)) {
	case 0:
		return sql("{0} "+g.operator()+" {1}", e.part, raw(g.sample(e)+pick(g.dice, ".5", ".5", ".0", ".25")))
	case 1:
		far := raw(pick(g.dice, "40000", "65537", "-40000", "3000000000", "4294967297", "-3000000000"))
		return pick(g.dice, sql("{0} "+g.operator()+" {1}", e.part, far), sql("{0} IN ({1}, {2})", e.part, raw(g.sample(e)), far))
	case 2:
		longer := strings.TrimSuffix(g.sample(e), "'") + pick(g.dice, " '", "9'", " and much more besides'")
		return sql("{0} "+g.operator()+" {1}", e.part, g.constant(longer))
	case 3:
		return sql("{1} "+g.operator()+" {0}", e.part, g.constant(g.sample(e)))
	case 4:
		return sql("{0} "+pick(g.dice, "IN", "NOT IN")+" ({1}, NULL)", e.part, raw(g.sample(e)))
	case 5:
		return sql("{0} IS "+pick(g.dice, "", "NOT ")+"DISTINCT FROM {1}", e.part, raw(g.sample(e)))
	case 6:
		return sql("{0} "+g.inequality()+" {1}", g.arithmetic(e).part, raw(g.sample(e)))
	default:
		return sql("lower({0}) = {1}", e.part, g.constant(strings.ToLower(g.sample(e))))
	}
}
