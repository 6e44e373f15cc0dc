package wasm

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/wasm/wasmtest"
)

const hourlyQuery = `SELECT time_bucket(r.ts, '1h') AS bucket, m.district, avg(r.power_kw) -- hourly
FROM grid.readings r JOIN billing.meters m ON m.meter_id = r.meter_id
WHERE r.ts >= '2026-01-15' AND r.meter_id IN (SELECT meter_id FROM billing.meters WHERE tariff > 0.2)
GROUP BY bucket, m.district`

// filled repeats a part between a head and a tail, up to size bytes.
func filled(size int, head, part, tail string) string {
	return head + strings.Repeat(part, (size-len(head)-len(tail))/len(part)) + tail
}

func BenchmarkClassify(b *testing.B) {
	runner := coreRunner(b)
	for _, c := range []struct{ name, sql string }{
		{"1KB", filled(1200, "", hourlyQuery+" UNION ALL ", hourlyQuery)},
		{"4MiB_query", filled(sqltext.MaxBytes, "", hourlyQuery+" UNION ALL ", hourlyQuery)},
		{"4MiB_of_tokens", filled(sqltext.MaxBytes, "SELECT ", "1,", "1")},
		{"4MiB_of_statements", filled(sqltext.MaxBytes, "", "a;", "")},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.sql)))
			for b.Loop() {
				if _, err := runner.Classify(b.Context(), c.sql, sqltext.KWDB, 20); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkNewRunner(b *testing.B) {
	module := wasmtest.Module(b)
	for b.Loop() {
		runner, err := NewRunner(b.Context(), module)
		if err != nil {
			b.Fatal(err)
		}
		runner.Close()
	}
}
