package preview

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/result"
)

const (
	maxListed = 20
	// The echoed SQL takes at most maxEchoBytes, and one part in echoParts of the result.
	maxEchoBytes, echoParts = 1024, 24
)

// shortened keeps the first n items of each list, and says how many others there were.
func (r Report) shortened(n int) Report {
	omitted := max(len(r.WouldLose)-n, 0) + max(len(r.Warnings)-n, 0) + max(len(r.Statements)-n, 0)
	short := r
	short.WouldLose, short.Statements = r.WouldLose[:min(n, len(r.WouldLose))], r.Statements[:min(n, len(r.Statements))]
	if short.Warnings = slices.Clone(r.Warnings[:min(n, len(r.Warnings))]); omitted > 0 {
		short.Warn("%d further tables, warnings or statements are not listed.", omitted)
	}
	return short
}

// Envelope is write-query's result for dry_run. It echoes query, if given. The sample must take at most a third of maxBytes.
func (r Report) Envelope(query string, maxBytes int) ([]byte, error) {
	type metadata struct {
		Query string `json:"query,omitempty"`
	}
	listed := maxListed
	return result.Shrink(maxBytes, func() ([]byte, error) {
		data, err := result.Marshal(struct {
			ResultType string `json:"result_type"`
			DryRun     bool   `json:"dry_run"`
			Report
			Overwritten json.RawMessage `json:"overwritten_rows,omitempty"`
			Metadata    metadata        `json:"metadata"`
		}{"preview", true, r.shortened(listed), r.overwrittenJSON(), metadata{result.Cut(query, min(maxEchoBytes, maxBytes/echoParts))}})
		if err != nil {
			return nil, err
		}
		if r.Sample != nil {
			data = append(r.Sample.AppendMembers(append(bytes.TrimSuffix(data, []byte("}")), ',')), '}')
		}
		return result.WrapData("write_result", data), nil
	}, func(int) bool { listed /= 2; return listed > 0 })
}

// overwrittenJSON tells a count that cannot be had, which is null, from one that does not apply.
func (r Report) overwrittenJSON() json.RawMessage {
	switch {
	case r.OverwrittenRows != nil:
		return strconv.AppendInt(nil, *r.OverwrittenRows, 10)
	case r.insertsReadings():
		return json.RawMessage("null")
	}
	return nil
}

// Summary is the preview in words, for the person who is asked to confirm.
func (r Report) Summary() string {
	short := r.shortened(maxListed / 2)
	var lines []string
	if r.AffectedRows != nil && len(r.WouldLose) == 0 {
		unit := "Rows"
		if r.Counts != "" {
			unit = "Devices"
		}
		lines = append(lines, fmt.Sprintf("%s affected: %d.", unit, *r.AffectedRows))
	}
	for _, loss := range short.WouldLose {
		if loss.Rows == nil {
			lines = append(lines, "Lost: "+loss.Name+" (not counted).")
		} else {
			lines = append(lines, fmt.Sprintf("Lost: %s, with %d rows.", loss.Name, *loss.Rows))
		}
	}
	if r.Danger != "" && !slices.Contains(short.Warnings, r.Danger) && !r.insertsReadings() { // the reason for asking is never left out
		lines = append(lines, r.Danger)
	}
	return strings.Join(append(lines, short.Warnings...), "\n")
}
