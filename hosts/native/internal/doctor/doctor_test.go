package doctor_test

import (
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/doctor"
)

func TestMain(m *testing.M) { mcptest.Main(m) }

func examine(t *testing.T, uri, adminURL string) (report string, passed bool) {
	var out strings.Builder
	err := doctor.Run(t.Context(), &out, doctor.Options{URI: uri, AdminURL: adminURL, Timeout: time.Minute, Command: "/bin/server"})
	return out.String(), err == nil
}

func TestConfigurationLeavesThePasswordOut(t *testing.T) {
	mcptest.PostgresUser(t, "visitor", "hush-hush")
	uri := mcptest.WithParameter(t, kwdbtest.WithUser(mcptest.Demo(t), "visitor"), "password", "hush-hush")
	report, passed := examine(t, uri, "")
	mcptest.Equal(t, passed, true)
	mcptest.Contains(t, report, "PostgreSQL", "GRANT pg_read_all_stats TO visitor", `"command": "/bin/server"`, `"--compact"`, `"PGPASSWORD": ""`, "postgresql://visitor@")
	mcptest.Lacks(t, report, "hush-hush")
}

func TestADatabaseThatIsDownFails(t *testing.T) {
	down := mcptest.NewProxy(t, "")
	down.Down()
	report, passed := examine(t, "postgresql://root@"+down.Address(), down.Address())
	mcptest.Equal(t, passed, false)
	mcptest.Contains(t, report, "FAIL  connection", "skip  admin API")
	mcptest.Lacks(t, report, "mcpServers")
}

func TestKWDBDoctor(t *testing.T) {
	node := admintest.Start(t, admintest.Options{})
	uri := mcptest.KWDB(t, "mcp_doctor")
	report, passed := examine(t, uri, node.URL)
	mcptest.Equal(t, passed, true)
	mcptest.Contains(t, report, "KaiwuDB", "has the admin role", "gives metrics", "ok    nodes", "ok    version", "ok    settings")

	report, passed = examine(t, mcptest.KWDBUser(t, uri, "mcp_doctor_reader", "SELECT ON DATABASE mcp_doctor_ts"), node.URL)
	mcptest.Equal(t, passed, true)
	mcptest.Contains(t, report, "warn  settings", "ts.dedup.rule", "lacks the admin role")

	node.Close()
	report, passed = examine(t, kwdbtest.WithDatabase(uri, "mcp_absent"), node.URL)
	mcptest.Equal(t, passed, false)
	mcptest.Contains(t, report, "mcp_absent does not exist", "FAIL  admin API", "--admin-base-url")
}
