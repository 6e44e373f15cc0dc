package mcpserver

import (
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tsquery"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
)

var explainQueryTool = tool{
	name:        "explain-query",
	description: "Why is this SELECT slow? Gives its plan, fixes and a rewrite. Runs it only with compare.",
	failure:     "Explain error",
	action:      actionOf((*Server).explainQuery),
}

type explainArguments struct {
	SQL     string     `arg:"sql,required" manual:"One SELECT"`
	Compare string     `arg:"compare" help:"Another SELECT: run both, and compare times and rows"`
	Params  parameters `arg:"params" help:"As in read-query" manual:"Values of $1, $2…, as in read-query"`
}

type explanation struct {
	advice.PlanReport
	Comparison *comparison `json:"comparison,omitempty"`
}

const planResultType = "query_plan"

func (s *Server) explainQuery(ctx context.Context, c *call, args explainArguments) (*mcp.CallToolResult, error) {
	cat, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	query, err := queryToExplain(ctx, cat.Tenant, "sql", args.SQL)
	if err != nil {
		return nil, err
	}
	var other sqltext.Read
	compares := strings.TrimSpace(args.Compare) != ""
	if compares {
		if other, err = queryToExplain(ctx, cat.Tenant, "compare", args.Compare); err != nil {
			return nil, err
		}
	}
	var answer explanation
	if answer.PlanReport, err = s.reviewPlan(ctx, cat, query, args.Params); err != nil {
		return nil, err
	}
	if compares {
		if answer.Comparison, err = compareReads(ctx, c, cat.Tenant, query, other, args.Params); err != nil {
			return nil, err
		}
	}
	return dataResult(planResultType, answer)
}

// queryToExplain checks that an argument is a query, and drops an EXPLAIN that was pasted with it.
func queryToExplain(ctx context.Context, tenant *database.Tenant, argument, sql string) (sqltext.Read, error) {
	verdict, err := tenant.Classify(ctx, sql, sqltext.KindRead)
	if err != nil {
		return sqltext.Read{}, err
	}
	read, ok := verdict.Read()
	if !ok {
		reason := argument + ": " + verdict.Reason + "."
		if verdict.Kind == sqltext.KindWrite {
			reason += " Only reads are explained, because on KWDB even EXPLAIN can write. Try a SELECT with the same WHERE."
		}
		return read, refusal(reason)
	}
	if explained := read.Outline().Explained; !explained.Empty() {
		return queryToExplain(ctx, tenant, argument, explained.String())
	}
	if verb := read.Verb(); verb != "select" && verb != "values" && verb != "table" {
		return read, refusal(argument + " must be a query, such as SELECT; " + strings.ToUpper(verb) + " goes to read-query.")
	}
	return read, nil
}

func (s *Server) reviewPlan(ctx context.Context, cat *catalog.Catalog, query sqltext.Read, params parameters) (advice.PlanReport, error) {
	tokens, _, _ := query.Tokens()
	bound, ownParams, err := withOwnParams(query, params)
	if err != nil {
		return advice.PlanReport{}, err
	}
	input := advice.PlanInput{Engine: cat.Dialect.String(), SQL: query.Text(), MaxBytes: s.roomBeside(result.WrapData(planResultType, nil))}
	if err := readPlan(ctx, cat.Tenant, bound, ownParams, &input); err != nil {
		if _, refused := database.Refusal(err); refused && isFingerprint(tokens) {
			err = refusal("the statement has _ in the place of its constants, as query-slow-sql shows it. Put real values back.")
		}
		return advice.PlanReport{}, err
	}
	tables, err := cat.Referenced(ctx, tokens)
	if err != nil {
		return advice.PlanReport{}, err
	}
	input.Tables = advice.PlanTables(tables)
	report, err := advice.ReviewPlan(input)
	report.Rewrite = vettedRewrite(ctx, cat.Tenant, report.Rewrite, params)
	return report, err
}

// readPlan fills in the plan of what read-query would send.
func readPlan(ctx context.Context, tenant *database.Tenant, query sqltext.Read, params parameters, input *advice.PlanInput) error {
	vetted, err := tenant.VetOwn(ctx, "EXPLAIN "+query.Text(), params)
	if err != nil {
		return err
	}
	const maxPlanRows = 20000
	plan := result.Rows{MaxRows: maxPlanRows}
	if err := tenant.ReadVetted(ctx, vetted, params, &plan); err != nil {
		return err
	}
	if plan.TooLarge {
		return fmt.Errorf("the plan is too large to review, at over %d lines; explain a part of the query", len(plan.Values)-1)
	}
	if input.Plan, input.Advice = plan.Values, vetted.Advice; vetted.Method != tsquery.AsWritten {
		input.Sent = vetted.Read().Outline().Explained.String()
	}
	return nil
}

// vettedRewrite is a rewrite that is right wherever it is run, or "". One whose bounds on time are computed first
// stays as it is, since they would be frozen: read-query vets it on each call.
func vettedRewrite(ctx context.Context, tenant *database.Tenant, rewrite string, params parameters) string {
	switch vetted, err := tenant.VetOwn(ctx, rewrite, params); {
	case err != nil:
		return ""
	case vetted.HasComputedBounds:
		return rewrite
	default:
		return vetted.Read().Text()
	}
}

func isFingerprint(t *sqltext.Tokens) bool {
	for i := range t.Len() {
		if t.Keyword(i) == "_" {
			return true
		}
	}
	return false
}
