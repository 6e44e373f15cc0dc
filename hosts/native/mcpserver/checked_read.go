package mcpserver

import (
	"context"
	"time"

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/database"
)

// checkedRead is the gate that every caller's SQL passes on its way to the read path.
func (s *Server) checkedRead(ctx context.Context, sql string) (*database.Tenant, sqltext.Read, error) {
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, sqltext.Read{}, err
	}
	verdict, err := tenant.Classify(ctx, sql, sqltext.KindRead)
	if err != nil {
		return nil, sqltext.Read{}, err
	}
	read, ok := verdict.Read()
	if ok {
		return tenant, read, nil
	}
	next := ""
	if verdict.Kind == sqltext.KindWrite {
		next = " Use write-query."
		if s.MCP.GetTool(writeQueryName) == nil {
			next = " It needs write-query, which this read-only server does not offer."
		} else if who := caller.From(ctx); who.ReadOnly && !who.MayStepUp {
			next = " It needs write-query, which this read-only token does not allow."
		}
	}
	return nil, read, refusal(verdict.Reason + "." + next)
}

// doubtNotice warns of a read whose answer may not be the one that was meant.
func doubtNotice(ctx context.Context, tenant *database.Tenant, read sqltext.Read, params parameters) string {
	tokens, _, _ := read.Tokens()
	return joinNotices(tokens.Slip(), knownFaultNotice(ctx, tenant, read, params))
}

// knownFaultNotice warns of a read that KWDB is known to get wrong. One that cannot be explained is left
// to fail by itself.
func knownFaultNotice(ctx context.Context, tenant *database.Tenant, read sqltext.Read, params parameters) string {
	if read.Dialect() != sqltext.KWDB {
		return ""
	}
	tokens, _, _ := read.Tokens()
	engine, _ := tenant.Engine(ctx) // known, as the read has been classified
	var notices []string
	if advice.CutsTime(tokens) {
		if zone, err := tenant.Zone(ctx); err == nil {
			notices = append(notices, advice.WrongPeriodsNotice(tokens, time.Now().In(zone), engine.Release()))
		}
	}
	notices = append(notices, advice.PlanFaultNotices(tokens, engine.Release(), func() ([][]string, error) {
		var plan database.Rows
		err := readPlan(ctx, tenant, read, params, &plan)
		return plan.Values, err
	})...)
	return joinNotices(notices...)
}

func readPlan(ctx context.Context, tenant *database.Tenant, read sqltext.Read, params parameters, plan database.Sink) error {
	explain, err := tenant.Checked(ctx, "EXPLAIN "+read.Text())
	if err != nil {
		return err
	}
	return tenant.Read(ctx, explain, params, plan)
}

func truncatesUnevenly(ctx context.Context, tenant *database.Tenant, read sqltext.Read) bool {
	if tokens, _, _ := read.Tokens(); read.Dialect() != sqltext.KWDB || !advice.CallsDateTrunc(tokens) {
		return false
	}
	zone, err := tenant.Zone(ctx)
	return err != nil || advice.IsUneven(time.Now().In(zone))
}
