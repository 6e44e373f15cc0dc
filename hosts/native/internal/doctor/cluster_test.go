package doctor

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/diagnose"
)

func TestAVersionOutsideTheSupportedOnesIsNamed(t *testing.T) {
	for version, want := range map[string]string{"KaiwuDB 2.1.0": failed, "KaiwuDB V2.2.2": passed, "KaiwuDB V3.2.1": passed, "KaiwuDB V4.0.0": warned} {
		engine := database.Engine{Dialect: sqltext.KWDB, Version: version + " (x86_64-linux-gnu, go1.21.13)"}
		e := examination{access: &diagnose.Access{Engine: engine}}
		verdict, text := e.version(t.Context())
		if verdict != want || !strings.HasPrefix(text, version+" is") || !strings.Contains(text, release.Supported) {
			t.Errorf("%s: got %s, %s", version, verdict, text)
		}
	}
}
