package wasm

import (
	"context"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/wasm/dispatch"
)

// Classify is sqltext.NewReport, run in the module.
func (r *Runner) Classify(ctx context.Context, sql string, dialect sqltext.Dialect, defaultLimit int) (sqltext.Report, error) {
	// A request cannot carry these texts, and the core refuses them before it scans a token.
	if len(sql) > sqltext.MaxBytes || !utf8.ValidString(sql) {
		return sqltext.NewReport(sql, dialect, defaultLimit), nil
	}
	request, err := result.Marshal(dispatch.Request{Classify: &dispatch.Classify{Engine: dispatch.Engine(dialect.String()), SQL: sql, DefaultLimit: defaultLimit}})
	if err != nil {
		return sqltext.Report{}, err
	}
	encoded, err := r.Call(ctx, request)
	if err != nil {
		return sqltext.Report{}, err
	}
	var response dispatch.Response[sqltext.Report]
	if err = json.Unmarshal(encoded, &response); err == nil && response.Error != "" {
		err = errors.New(response.Error)
	}
	return response.Result, err
}
