package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/timetext"
	"kwdb-mcp-server/hosts/native/history"
	"kwdb-mcp-server/hosts/native/internal/database"
)

var queryHistoryTool = tool{
	name:        "query-history",
	description: "Recent tool calls on this connection string, newest first.",
	failure:     "History query failed",
	unrecorded:  true,
	unlimited:   true, // an open console follows it, and would use up the rate of the assistant that it watches
	action:      actionOf((*Server).queryHistory),
}

type historyArguments struct {
	Limit      int    `arg:"limit" manual:"Default 20"`
	After      string `arg:"after" help:"A call's id, a time or a span"`
	Search     string `arg:"search" manual:"Text in the statement, tool, caller or error" null:"told"`
	FailedOnly bool   `arg:"failed_only" manual:"Only calls that were refused, failed or cancelled"`
}

// HistoryPage is the data of query-history.
type HistoryPage struct {
	Calls     []history.Entry `json:"calls"`
	Truncated bool            `json:"truncated"`
	Notice    string          `json:"notice,omitempty"`
}

const (
	historyResultType   = "query_history"
	defaultHistoryCalls = 20
	olderCallsNotice    = "Older calls were left out: raise limit, or search."
	newerCallsNotice    = "Newer calls exist: ask again with the first id as after."
)

func (s *Server) queryHistory(ctx context.Context, _ *call, args historyArguments) (*mcp.CallToolResult, error) {
	if args.Limit < 0 {
		return nil, errors.New("limit must be 1 or more")
	}
	args.After = strings.TrimSpace(args.After)
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, err
	}
	after, err := parseAfter(ctx, tenant, args.After)
	if err != nil {
		return nil, err
	}
	calls := s.history.Find(tenant.ID, history.Filter{After: after, Search: args.Search, FailedOnly: args.FailedOnly})
	// With after, a page is the calls next in line, so that a reader who follows along misses none.
	page := HistoryPage{Calls: []history.Entry{}}
	if args.After == "" {
		slices.Reverse(calls)
	}
	empty, err := result.Envelope(historyResultType, HistoryPage{Notice: newerCallsNotice})
	if err != nil {
		return nil, err
	}
	room := result.Room(s.roomBeside(empty))
	for _, entry := range calls[:min(len(calls), cmp.Or(args.Limit, defaultHistoryCalls), s.options.MaxRows)] {
		if !result.Take(&room, 0, entry) {
			if len(page.Calls) > 0 {
				break
			}
			textBytes := int(room / 16) // two texts then fit with the rest, even if JSON takes six bytes for each of theirs
			entry.Statement, entry.Error = result.Cut(entry.Statement, textBytes), result.Cut(entry.Error, textBytes)
			entry.Arguments, entry.Cut, room = nil, true, 0
		}
		page.Calls = append(page.Calls, entry)
	}
	leftOut := olderCallsNotice
	if args.After != "" {
		slices.Reverse(page.Calls)
		leftOut = newerCallsNotice
	}
	if page.Truncated = len(page.Calls) < len(calls); page.Truncated {
		page.Notice = leftOut
	}
	return dataResult(historyResultType, page)
}

func parseAfter(ctx context.Context, tenant *database.Tenant, text string) (int64, error) {
	if id, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64); err == nil {
		return id, nil
	}
	moment, err := timetext.ParseMoment(text)
	if err != nil {
		return 0, fmt.Errorf("after must be a call's id or a time: %w", err)
	}
	zone := time.UTC
	if moment.NeedsZone() { // else the history answers while the database is down
		if zone, err = tenant.Zone(ctx); err != nil {
			return 0, err
		}
	}
	return moment.At(time.Now(), zone).UnixMicro(), nil
}
