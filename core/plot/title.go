package plot

import (
	"fmt"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
)

func (b *Builder) title() string {
	title := joinNames(lists.Map(b.roles.values, func(column int) string { return caption(b.roles.names[column]) }))
	var by []string
	if b.scale.isTime() {
		title += " over time"
		if b.roles.group != none {
			title += ","
		}
	} else {
		by = append(by, caption(b.xName()))
	}
	if b.roles.group != none {
		by = append(by, caption(b.roles.names[b.roles.group]))
	}
	if len(by) > 0 {
		title += " by " + joinNames(by)
	}
	return capitalized(title)
}

// capitalized leaves alone what may be a symbol, such as kW, pH or x.
func capitalized(text string) string {
	if len(text) > 2 && strings.Trim(text[:3], "abcdefghijklmnopqrstuvwxyz") == "" {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

// joinNames lists up to three names, and counts the rest.
func joinNames(names []string) string {
	if len(names) > 3 {
		names = []string{names[0], names[1], fmt.Sprintf("%d more", len(names)-2)}
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return names[0]
}

// unitSuffixes are the endings of a column's name that can only be units.
var unitSuffixes = map[string]string{
	"kw": "kW", "kwh": "kWh", "mwh": "MWh", "wh": "Wh", "kv": "kV", "kva": "kVA", "kvar": "kvar", "volts": "V", "amps": "A",
	"watts": "W", "hz": "Hz", "rpm": "rpm", "kpa": "kPa", "celsius": "°C", "kg": "kg", "km": "km", "ms": "ms",
	"seconds": "s", "bytes": "bytes", "pct": "%", "percent": "%",
}

func caption(name string) string {
	text, _ := captionAndUnit(name)
	return text
}

// captionAndUnit writes power_kw as "power (kW)". An alias such as "Load (kW)" stays as it is.
func captionAndUnit(name string) (text, unit string) {
	if open := strings.LastIndex(name, "("); open > 0 && strings.HasSuffix(name, ")") {
		return name, name[open+1 : len(name)-1]
	}
	words := strings.Split(name, "_")
	if unit = unitSuffixes[strings.ToLower(words[len(words)-1])]; unit != "" && len(words) > 1 {
		words[len(words)-1] = "(" + unit + ")"
	}
	return strings.Join(words, " "), unit
}
