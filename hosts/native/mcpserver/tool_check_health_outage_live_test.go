//go:build kwdb

package mcpserver_test

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/internal/testkit/outagetest"
)

// settling outlasts a node's heartbeat and the leases that it held, which can hold up logins for 30 seconds.
const settling = 40 * time.Second

// TestKWDBLiveOutages breaks an insecure cluster of nodes 1 to 3, through the script that KWDB_CLUSTER_CONTROL names:
//
//	sql N, admin N             print a node's connection string, as root, and its admin URL
//	kill N, freeze N, drain N  SIGKILL, SIGSTOP, and the start of kwbase node drain
//	restore                    return once all three run and take clients
//	decommission               add node 4, decommission it and stop it
//
// KWDB_RECORD=1 renews the recordings.
func TestKWDBLiveOutages(t *testing.T) {
	script := os.Getenv("KWDB_CLUSTER_CONTROL")
	if script == "" {
		t.Skip("KWDB_CLUSTER_CONTROL names no script")
	}
	control := func(t *testing.T, command string) string {
		out, err := exec.Command(script, strings.Fields(command)...).Output()
		if err != nil {
			t.Fatalf("%s: %v", command, err)
		}
		return strings.TrimSpace(string(out))
	}
	admins := []string{control(t, "admin 1"), control(t, "admin 2"), control(t, "admin 3")}
	control(t, "restore")
	t.Cleanup(func() { control(t, "restore") })
	mcptest.Exec(t, control(t, "sql 1"), "CREATE USER IF NOT EXISTS mcp_outage")
	var pending []string // those of outages that -run leaves out still lead to the next
	for _, o := range outages {
		if len(o.faults) > 0 && o.faults[0] == "restore" {
			pending = nil
		}
		pending = append(pending, o.faults...)
		t.Run(o.name, func(t *testing.T) {
			for _, fault := range pending {
				control(t, fault)
				if time.Sleep(settling); strings.HasPrefix(fault, "freeze") {
					time.Sleep(settling) // the others must first give up on their open connections to it
				}
			}
			pending = nil
			uri := control(t, "sql "+strconv.Itoa(o.node))
			if o.user != "" {
				uri = kwdbtest.WithUser(uri, o.user)
			}
			if os.Getenv("KWDB_RECORD") == "1" {
				outagetest.Record(t, o.recording(), uri, admins)
			}
			if took := o.verify(t, uri, admins, 30*time.Second); took > 10*time.Second {
				t.Errorf("check-health took %s", took)
			}
		})
	}
}
