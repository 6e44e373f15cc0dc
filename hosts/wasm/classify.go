package wasm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/wasm/dispatch"
)

// Classify is sqltext.NewReport, run in the module.
func (r *Runner) Classify(ctx context.Context, sql string, dialect sqltext.Dialect, defaultLimit int) (sqltext.Report, error) {
	header, _ := json.Marshal(dispatch.Request{Classify: &dispatch.Classify{Engine: dialect.String(), DefaultLimit: defaultLimit}}) // a string and a number cannot fail
	encoded, err := r.Call(ctx, append(append(header, dispatch.RawText...), sql...))
	if err != nil {
		return sqltext.Report{}, err
	}
	encoded, query, _ := bytes.Cut(encoded, []byte(dispatch.RawText))
	var response dispatch.Response[sqltext.Report]
	if err = json.Unmarshal(encoded, &response); err == nil && response.Error != "" {
		err = errors.New(response.Error)
	}
	response.Result.Query = string(query)
	return response.Result, err
}
