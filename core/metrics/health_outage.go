package metrics

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
)

const (
	restoreQuorum = "Start the nodes that do not answer, on their own stores, or mend the network to them: nothing can be read or written until " +
		"most are back. Wipe and decommission none meanwhile."
	reconnect   = "Unless it has just started, look for a stalled or full disk, an overloaded machine, or a broken network between the nodes."
	restoreNode = "Start the node, and read the end of its log for why it stopped. If its process is still there, it is frozen or cut off: " +
		"statements can hang until it is killed or back. Decommission it if it is gone for good."
	awaitDrain = "Let the node finish stopping, and start it again. A drained node takes no clients until it is restarted."
)

func (c *cluster) sqlCheck(e Evidence) Check {
	check := Check{Name: "sql", Threshold: "critical if the database does not answer", Reason: e.SQLFailure}
	switch {
	case e.Down:
		check.Status, check.Value, check.Reason, check.NextStep = Critical, "no answer", c.orLostQuorum(e.SQLFailure), c.sqlNextStep(e.SQLHosts)
	case e.SQLFailure != "":
		check.Status = Unknown
	default:
		check.Value = "answers"
	}
	return check
}

func (c *cluster) sqlNextStep(listedHosts int) string {
	serving := lists.Filter(c.members, func(m member) bool { return m.State == NodeLive && m.answers && m.address != "" })
	addresses := lists.Map(serving, func(m member) string { return m.address })
	switch {
	case c.quorumLost:
		return "Restore the quorum, as nodes says. The connection string is not at fault."
	case len(addresses) == 0 && c.describeTrouble() != "":
		return "Follow the step under nodes."
	case len(addresses) == 0:
		return "Check that the node is running and reachable, and read the end of its log."
	case c.describeTrouble() != "" && listedHosts > 1:
		return "Try again: for about 20 seconds after a node is lost, the others can hold up logins. Then follow the step under nodes. " +
			"KWDB runs at " + shortList(addresses) + "."
	case c.describeTrouble() != "":
		return "Follow the step under nodes. If the connection string names only that node, add those that run: " + shortList(addresses) + "."
	}
	return strings.TrimSpace("KWDB runs at " + shortList(addresses) + ". A node that has just stopped or frozen counts as live for about 20 seconds, " +
		"so check again then; otherwise check the connection string's host and port. " + c.describeSilentHosts())
}

func (c *cluster) nodesCheck(r rule, sqlFailure string) Check {
	readings := lists.Map(lists.Filter(c.members, member.isExpected), member.reading)
	failure := ""
	if !c.listed {
		failure = cmp.Or(sqlFailure, "Neither SQL nor the admin API listed the nodes.")
	}
	check := r.check(readings, failure)
	if check.Status < Warning {
		// This is the first sign of a frozen node. It is no fault by itself: the address may be firewalled, or out of date.
		check.Reason = cmp.Or(check.Reason, c.describeSilentHosts())
		return check
	}
	check.Reason, check.NextStep = strings.TrimSpace(c.describeTrouble()+" "+c.describeSilentHosts()), restoreNode
	if !c.listed {
		check.Reason += " The other nodes could not be listed; give each one's address in --admin-base-url."
	}
	switch {
	case c.quorumLost:
		check.Value, check.NextStep = quorumLost, restoreQuorum
	case check.Status == Warning:
		check.NextStep = awaitDrain
	case !slices.ContainsFunc(c.members, member.isLost):
		check.NextStep = reconnect
	}
	return check
}

func (m member) reading() Reading {
	reading := Reading{ID: strconv.Itoa(m.ID), Value: string(m.State), Detail: m.address}
	switch {
	case m.isLost():
		reading.Status, reading.Value, reading.number = Critical, "down", 1
	case m.isCutOff():
		reading.Status, reading.Value = Critical, "cut off"
	case m.isDraining():
		reading.Status = Warning
	}
	return reading
}

// statementsCheck is unknown while a node's statements are missing, unless those of the others are at fault.
func (c *cluster) statementsCheck(r rule, rows [][]string, failure string) Check {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row []string) bool { return row[valueColumn] == "" && c.member(row[idColumn]) != nil })
	var unlisted []string // nodes that the evidence does not list
	for _, row := range rows {
		if row[valueColumn] == "" && row[idColumn] != "" {
			unlisted = append(unlisted, "node "+row[idColumn])
		}
	}
	missing := cmp.Or(c.nameMembers(func(m member) bool { return m.IsDown() || m.missed && m.isExpected() }), shortList(unlisted))
	if missing != "" && failure != noQuorum {
		failure = strings.TrimSpace("The statements of " + missing + " cannot be read. " + failure)
	}
	return r.check(r.rowReadings(rows), failure)
}

// checkWithoutHistory judges what the nodes say of themselves now, when their history cannot be read.
func (c *cluster) checkWithoutHistory(r rule, failure string) Check {
	needsHistory := r.scope != latestSample && r.name != unavailableCheck
	uncounted := c.quorumLost && strings.HasPrefix(r.metrics[0], "cr.store.ranges.")
	var readings []Reading
	for _, vars := range c.answering {
		readings = append(readings, r.currentReadings(vars)...)
	}
	if needsHistory || uncounted || r.per == "" || readings == nil {
		return r.check(nil, failure)
	}
	check := r.check(readings, "")
	check.Reason = "Only the present values of " + c.nameMembers(func(m member) bool { return m.answers }) + "."
	if slices.ContainsFunc(c.members, func(m member) bool { return m.isRunning() && !m.answers }) {
		check.Status = max(check.Status, Unknown)
	}
	return check
}

func (r rule) currentReadings(vars Vars) (readings []Reading) {
	stores := []string{""}
	if r.per == "store" {
		stores = vars.stores()
	}
	for _, store := range stores {
		series := make([]Series, len(r.metrics))
		for i, metric := range r.metrics {
			if value, isReported := vars.of(metric)[store]; isReported {
				series[i].Points = []Point{{Value: value}}
			}
		}
		for _, now := range r.combined(series) {
			readings = append(readings, r.reading(cmp.Or(store, strconv.Itoa(vars.NodeID)), now.Value))
		}
	}
	return readings
}
