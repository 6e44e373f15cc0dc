package mcpserver_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/internal/testkit/outagetest"
	"kwdb-mcp-server/hosts/native/internal/doctor"
)

// outage is a state of a three-node cluster, and the truth about it.
type outage struct {
	name string
	// faults are the commands of the control script that lead to it from the outage before.
	faults []string
	// node is the one that the server connects to, and user a non-admin to connect as.
	node int
	user string

	nodes, summary string // the readings of the nodes check, and how the summary ends
	sql            string // the status of the sql check, unless it depends on which node held which lease
	// judged are the nodes whose memory is reported.
	judged string
	doctor string
}

var outages = []outage{
	{name: "healthy", faults: []string{"restore"}, node: 1,
		nodes: "1 live, 2 live, 3 live", sql: "ok", judged: "1 2 3", doctor: "ok    nodes       3 running"},
	{name: "connected_one_draining", faults: []string{"drain 3"}, node: 3,
		nodes: "3 draining, 1 live, 2 live", summary: "Draining: node 3.", sql: "critical", judged: "1 2 3", doctor: "warn  nodes       Draining: node 3."},
	{name: "one_killed", faults: []string{"restore", "kill 3"}, node: 1,
		nodes: "3 down, 1 live, 2 live", summary: "Not answering: node 3.", sql: "ok", judged: "1 2", doctor: "FAIL  nodes       Not answering: node 3."},
	{name: "one_killed_as_non_admin", node: 1, user: "mcp_outage",
		nodes: "3 down, 1 live, 2 live", summary: "Not answering: node 3.", sql: "ok", judged: "1 2", doctor: "FAIL  nodes       Not answering: node 3."},
	{name: "connected_one_killed", node: 3,
		nodes: "3 down, 1 live, 2 live", summary: "Not answering: node 3.", sql: "critical", judged: "1 2", doctor: "add those that run"},
	{name: "two_killed", faults: []string{"kill 2"}, node: 1,
		nodes: "2 down, 3 down, 1 cut off", summary: "Quorum is lost. Not answering: nodes 2, 3. Running, but cut off from a quorum: node 1.",
		sql: "critical", judged: "1", doctor: "The connection string is not at fault"},
	{name: "first_one_frozen", faults: []string{"restore", "freeze 1"}, node: 2,
		nodes: "1 down, 2 live, 3 live", summary: "Not answering: node 1.", judged: "2 3", doctor: "hangs (frozen"},
	{name: "one_decommissioned", faults: []string{"restore", "decommission"}, node: 1,
		nodes: "1 live, 2 live, 3 live", sql: "ok", judged: "1 2 3", doctor: "ok    nodes       3 running"},
}

func (o outage) recording() string { return "../../../testdata/admin/outages/" + o.name + ".json" }

type outageCheck struct {
	Name, Status, Reason string
	NextStep             string `json:"next_step"`
	Readings             []struct{ ID, Value string }
}

// verify holds check-health and doctor to the truth, and gives the time that the first took.
func (o outage) verify(t *testing.T, uri string, admins []string, timeout time.Duration) time.Duration {
	adminURLs := strings.Join(admins, ",")
	c := mcptest.Start(t, uri, adminAt(adminURLs), withQueryTimeout(timeout))
	start := time.Now()
	answer := c.Call("check-health", `{"last":"`+outagetest.Last+`"}`)
	took := time.Since(start)
	t.Logf("%s: %s", took, answer.Text)
	health := mcptest.Data[struct {
		Summary string
		Checks  []outageCheck
	}](answer)
	_, trouble, _ := strings.Cut(health.Summary, ". ")
	equal(t, trouble, o.summary)
	lacks(t, answer.Text, "firewall", "not in the recording", `"id":"4"`)
	for _, check := range health.Checks {
		o.verifyCheck(t, check)
	}

	var report strings.Builder
	_ = doctor.Run(t.Context(), &report, doctor.Options{URI: uri, AdminURL: adminURLs, Timeout: timeout}) // the report has its failures
	t.Log(report.String())
	contains(t, report.String(), o.doctor, o.summary)
	return took
}

func (o outage) verifyCheck(t *testing.T, check outageCheck) {
	var ids, readings []string
	for _, reading := range check.Readings {
		ids, readings = append(ids, reading.ID), append(readings, reading.ID+" "+reading.Value)
	}
	slices.Sort(ids)
	nodeDown, quorumLost := strings.Contains(o.nodes, "down"), strings.Contains(o.summary, "Quorum")
	switch check.Name {
	case "nodes":
		equal(t, strings.Join(readings, ", "), o.nodes)
		equal(t, check.NextStep != "", o.summary != "")
	case "sql":
		equal(t, check.Status, cmp.Or(o.sql, check.Status))
	case "memory", "disk_free":
		equal(t, check.Status, "ok")
		if ids != nil || len(o.judged) != 1 { // a lone reading is not listed
			equal(t, strings.Join(ids, " "), o.judged)
		}
	case "long_statements":
		if nodeDown && !quorumLost {
			contains(t, check.Reason, "The statements of node "+o.nodes[:1])
		}
		equal(t, check.Status == "ok", o.summary == "")
	case "connections", "failed_jobs":
		if o.sql == "ok" && o.user == "" {
			mcptest.Differs(t, check.Status, "unknown")
		}
	default:
		if check.Status == "unknown" && !quorumLost {
			t.Errorf("the survivors are not judged: %+v", check)
		}
	}
}

func TestHealthAndDoctorTellTheTruthOfRecordedOutages(t *testing.T) {
	for _, o := range outages {
		t.Run(o.name, func(t *testing.T) {
			t.Parallel()
			uri, admins := outagetest.Replay(t, o.recording())
			o.verify(t, uri, admins, 5*time.Second)
		})
	}
}

func TestANodeThatTurnsClientsAwayIsCriticalUnlessTheLoginIsWrong(t *testing.T) {
	admin := adminAt(admintest.Start(t, admintest.Options{}).URL)
	for _, c := range []struct{ code, message, want string }{
		{"57P03", "the database system is starting up", "critical"},
		{"XXUUU", "password authentication failed for user root", "unknown"},
	} {
		checks := healthChecks(mcptest.Start(t, outagetest.Refusing(t, c.code, c.message), admin).Call("check-health", `{}`))
		equal(t, checks["sql"].Status, c.want)
	}
}

func TestHostsThatAreListedAlreadyAreNotAdvised(t *testing.T) {
	uri, admins := outagetest.Replay(t, outage{name: "connected_one_killed"}.recording())
	dead := mcptest.Address(t, uri)
	busy := mcptest.Address(t, outagetest.Refusing(t, "57P03", "the database system is starting up"))
	c := mcptest.Start(t, strings.Replace(uri, dead, dead+","+busy, 1), adminAt(strings.Join(admins, ",")))
	answer := c.Call("check-health", `{"last":"`+outagetest.Last+`"}`).OK()
	contains(t, answer.Text, "Try again", "Not answering: node 3.")
	lacks(t, answer.Text, "add those that run")
}
