// Package dispatch is the core behind one function, JSON in and JSON out. The WebAssembly guest exports it.
package dispatch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/result"
)

// Request holds exactly one operation.
type Request struct {
	Classify        *Classify         `json:"classify,omitempty"`
	Vet             *Vet              `json:"vet,omitempty"`
	ShapeResult     *ShapeResult      `json:"shape_result,omitempty"`
	PlanMetrics     *metrics.Ask      `json:"plan_metrics,omitempty"`
	PlanHealth      *PlanHealth       `json:"plan_health,omitempty"`
	JudgeHealth     *JudgeHealth      `json:"judge_health,omitempty"`
	ReviewPlan      *advice.PlanInput `json:"review_plan,omitempty"`
	Hint            *Hint             `json:"hint,omitempty"`
	FindAnomalies   *FindAnomalies    `json:"find_anomalies,omitempty"`
	SummarizeSeries *SummarizeSeries  `json:"summarize_series,omitempty"`
	Forecast        *Forecast         `json:"forecast,omitempty"`
}

// Response holds an operation's result, or why there is none.
type Response[T any] struct {
	Result T      `json:"result"`
	Error  string `json:"error"`
}

// RawText may follow a classify request, and the SQL follows it unescaped. The report's query then comes
// back in the same way. Under WebAssembly, JSON costs as much as the verdict does.
const RawText = "\x00"

const maxErrorBytes = 2000

// Call answers a Request with a Response. The same bytes always give the same bytes.
func Call(request []byte) []byte {
	request, text, raw := bytes.Cut(request, []byte(RawText))
	r, err := decode(request)
	switch {
	case err != nil:
		return respond(nil, fmt.Errorf("bad request: %w", err))
	case !raw:
		return respond(r.run())
	case r.Classify == nil || r.Classify.SQL != "" || r != Request{Classify: r.Classify}:
		return respond(nil, errors.New("bad request: only classify without sql takes text after a NUL"))
	}
	r.Classify.SQL = string(text)
	report, err := r.Classify.report()
	if err != nil {
		return respond(nil, err)
	}
	query := report.Query
	report.Query = ""
	return append(append(respond(result.Marshal(report)), RawText...), query...)
}

func encoded[T any](answer T, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return result.Marshal(answer)
}

func respond(answer []byte, err error) []byte {
	if err != nil {
		return append(result.AppendString([]byte(`{"error":`), result.Cut(err.Error(), maxErrorBytes)), '}')
	}
	return slices.Concat([]byte(`{"result":`), answer, []byte(`}`))
}

func (r Request) run() ([]byte, error) {
	var operation func() ([]byte, error)
	named := 0
	offer := func(present bool, run func() ([]byte, error)) {
		if present {
			operation, named = run, named+1
		}
	}
	offer(r.Classify != nil, func() ([]byte, error) { return encoded(r.Classify.report()) })
	offer(r.Vet != nil, r.Vet.run)
	offer(r.ShapeResult != nil, r.ShapeResult.run)
	offer(r.PlanMetrics != nil, func() ([]byte, error) { return planMetrics(*r.PlanMetrics) })
	offer(r.PlanHealth != nil, r.PlanHealth.run)
	offer(r.JudgeHealth != nil, r.JudgeHealth.run)
	offer(r.ReviewPlan != nil, func() ([]byte, error) { return encoded(advice.ReviewPlan(*r.ReviewPlan)) })
	offer(r.Hint != nil, r.Hint.run)
	offer(r.FindAnomalies != nil, r.FindAnomalies.run)
	offer(r.SummarizeSeries != nil, r.SummarizeSeries.run)
	offer(r.Forecast != nil, r.Forecast.run)
	if named != 1 {
		return nil, errors.New("bad request: name exactly one of classify, vet, shape_result, plan_metrics, plan_health, judge_health, review_plan, hint, find_anomalies, summarize_series and forecast")
	}
	return operation()
}

func decode(request []byte) (r Request, err error) {
	// The decoder would replace bad bytes, and the answer would be about another text.
	if !utf8.Valid(request) {
		return r, errors.New("it is not valid UTF-8")
	}
	request = bytes.TrimSpace(bytes.TrimPrefix(request, []byte("\uFEFF")))
	if len(request) == 0 {
		return r, errors.New("it is empty")
	}
	decoder := json.NewDecoder(bytes.NewReader(request))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return r, err
	}
	if decoder.InputOffset() != int64(len(request)) {
		return r, errors.New("text follows the JSON object")
	}
	return r, nil
}
