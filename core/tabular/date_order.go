package tabular

import (
	"bytes"
	"time"

	"kwdb-mcp-server/core/timetext"
)

var dateOrders = [...]string{"dmy", "mdy", "ymd"}

// orderClues is what the dates that could not be read say of each of the dateOrders.
type orderClues struct {
	previous []byte
	dates    int
	// runsOn says that under this order two neighbouring rows pass from one day into the next.
	isRuledOut, runsOn [len(dateOrders)]bool
}

func (c *orderClues) add(text []byte) {
	const mostDates, longestStep = 1000, 12 * time.Hour
	text, _ = cutZoneName(startOfInterval(trimSpace(text)))
	date, _, _ := bytes.Cut(text, []byte(" "))
	if !bytes.HasPrefix(c.previous, date) && c.dates < mostDates {
		c.dates++
		for i, name := range dateOrders {
			order := timetext.DateOrder{Given: name[0]}
			now, err := timetext.Parse(string(text), order)
			before, beforeErr := timetext.Parse(string(c.previous), order)
			step := now.Wall.Sub(before.Wall).Abs()
			c.isRuledOut[i] = c.isRuledOut[i] || err != nil
			c.runsOn[i] = c.runsOn[i] || err == nil && beforeErr == nil && step <= longestStep
		}
	}
	c.previous = append(c.previous[:0], text...)
}

// LikelyDateOrder is the only order in which the refused dates all exist, or else the only one
// in which the rows run on past midnight. It is "" if there is no such order.
func LikelyDateOrder(files ...*Converter) string {
	var possible, running []string
	for i, name := range dateOrders {
		var isRuledOut, runsOn bool
		for _, c := range files {
			for _, f := range c.fields {
				isRuledOut, runsOn = isRuledOut || f.orderClues.isRuledOut[i], runsOn || f.orderClues.runsOn[i]
			}
		}
		if !isRuledOut {
			if possible = append(possible, name); runsOn {
				running = append(running, name)
			}
		}
	}
	switch {
	case len(possible) == 1:
		return possible[0]
	case len(running) == 1:
		return running[0]
	}
	return ""
}
