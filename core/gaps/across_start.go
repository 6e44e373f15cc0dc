package gaps

import (
	"bytes"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/scope"
)

// maxDevices bounds the memory that gapsAcrossStart takes.
const maxDevices = 200_000

// gapsAcrossStart pairs each device's last reading before the window with its first one inside.
// The pairing is not a join or a UNION because KWDB bounds the time of only one
// aggregate of a table in a statement, so every reading would have to cross the fence.
func (s scan) gapsAcrossStart(read Reader, deviceCount int) ([]Gap, error) {
	if deviceCount > maxDevices {
		return nil, fmt.Errorf("%d devices match, and one call checks at most %d; give where to take a part of them", deviceCount, maxDevices)
	}
	rows := deviceRows{devices: s.Devices}
	if err := read(s.perDevice("max(%[1]s)", s.Past("<=", s.From)), &rows); err != nil {
		return nil, err
	}
	lastBefore := make(map[string]string, len(rows.rows))
	for _, r := range rows.rows {
		lastBefore[string(r.device)] = r.values[0]
	}
	if err := read(s.perDevice("min(%[1]s)", s.boundsOfWindow()), &rows); err != nil {
		return nil, err
	}
	gaps := []Gap{}
	for _, r := range rows.rows {
		before := lastBefore[string(r.device)]
		if before == "" { // it started late
			continue
		}
		start, end, err := scope.ParseEnds([]string{before, r.values[0]})
		if err != nil {
			return nil, err
		}
		if end.Sub(start.Time) > s.tolerance() {
			gaps = append(gaps, s.gap(r.device, start, end))
		}
	}
	slices.SortFunc(gaps, func(a, b Gap) int { return bytes.Compare(a.Device, b.Device) })
	return gaps, nil
}
