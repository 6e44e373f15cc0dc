package metrics

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/release"
)

const (
	quorumLost = "quorum lost"
	noQuorum   = "Quorum is lost, so this cannot be read. See nodes."
	// maxNamed bounds a list of nodes or hosts in a sentence.
	maxNamed = 8
)

// member is a node, as all the evidence shows it.
type member struct {
	Node
	address string
	// answers says that its admin API answered.
	answers bool
	// missed says that another node has just failed to reach it.
	missed bool
}

// isLost also holds in the 15 seconds or so for which a heartbeat outlasts its node.
func (m member) isLost() bool {
	hasJustStopped := m.missed && m.State == NodeLive
	return !m.answers && (m.IsDown() || hasJustStopped)
}

// isExpected is false for a node that was taken out on purpose.
func (m member) isExpected() bool { return m.State != NodeDecommissioned }

// cluster is the state of the nodes, on which the other checks depend.
type cluster struct {
	members []member
	// listed says that the members are all there are, and not only those that answered.
	listed     bool
	quorumLost bool
	version    string
	answering  []Vars
	silent     []Host
}

func newCluster(e Evidence) *cluster {
	c := &cluster{version: strings.TrimPrefix(release.Name(e.Version), "KaiwuDB ")}
	c.listMembers(e)
	for _, host := range e.Hosts {
		if vars := ParseVars(host.Vars); vars.NodeID != 0 {
			c.addAnswering(vars)
		} else if host.Silence != "" {
			c.silent = append(c.silent, host)
		}
	}
	for _, row := range e.Answers[statementsCheck].Rows {
		if m := c.member(row[idColumn]); m != nil && row[valueColumn] == "" {
			m.missed = true
		}
	}
	c.quorumLost = len(c.members) > 0 && !slices.ContainsFunc(c.members, member.isRunning) && !c.majorityAnswers()
	return c
}

// majorityAnswers tells a lost quorum from a frozen node, which can hold up the heartbeats of all for half a minute.
func (c *cluster) majorityAnswers() bool {
	expected := lists.Count(c.members, member.isExpected)
	return c.listed && len(c.answering) > expected/2
}

// listMembers prefers the admin API's list, which any user may read, and takes the addresses from SQL's.
func (c *cluster) listMembers(e Evidence) {
	nodes, _ := e.Liveness.Nodes()
	rows := e.Answers[nodesCheck].Rows
	// A node that is cut off sees none running, while SQL may have reached the others.
	if !slices.ContainsFunc(nodes, Node.isRunning) && slices.ContainsFunc(rows, func(row []string) bool { return row[valueColumn] == liveInSQL }) {
		nodes = nil
	}
	for _, node := range nodes {
		c.members = append(c.members, member{Node: node})
	}
	for _, row := range rows {
		if m := c.member(row[idColumn]); m != nil {
			m.address = row[detailColumn]
		} else if id, err := strconv.Atoi(row[idColumn]); err == nil && nodes == nil {
			state := cmp.Or(map[string]NodeState{liveInSQL: NodeLive, drainingInSQL: NodeDraining}[row[valueColumn]], NodeUnavailable)
			c.members = append(c.members, member{Node: Node{id, state}, address: row[detailColumn]})
		}
	}
	c.listed = len(c.members) > 0
}

func (c *cluster) addAnswering(vars Vars) {
	id := strconv.Itoa(vars.NodeID)
	if c.member(id) == nil {
		state := NodeLive
		if vars.IsCutOff() {
			state = NodeUnavailable
		}
		c.members = append(c.members, member{Node: Node{vars.NodeID, state}})
	}
	if m := c.member(id); !m.answers { // two URLs may lead to one node
		m.answers, m.address = true, cmp.Or(m.address, vars.SQLAddress)
		c.answering, c.version = append(c.answering, vars), cmp.Or(c.version, vars.Version)
	}
}

func (c *cluster) member(id string) *member {
	for i := range c.members {
		if strconv.Itoa(c.members[i].ID) == id {
			return &c.members[i]
		}
	}
	return nil
}

// isGone reports a node of which no recent metrics are expected.
func (c *cluster) isGone(id string) bool {
	m := c.member(id)
	return m != nil && !m.isRunning() && !m.isCutOff()
}

// nameMembers is such as "node 2" or "nodes 2, 3", or "" if no member is wanted.
func (c *cluster) nameMembers(wanted func(member) bool) string {
	ids := lists.Map(lists.Filter(c.members, wanted), func(m member) string { return strconv.Itoa(m.ID) })
	switch len(ids) {
	case 0:
		return ""
	case 1:
		return "node " + ids[0]
	}
	return "nodes " + shortList(ids)
}

func shortList(items []string) string {
	if len(items) > maxNamed {
		return strings.Join(items[:maxNamed], ", ") + " and " + strconv.Itoa(len(items)-maxNamed) + " more"
	}
	return strings.Join(items, ", ")
}

func (m member) isCutOff() bool   { return m.answers && m.IsDown() }
func (m member) isDraining() bool { return m.State == NodeDraining }

// describeTrouble says what is wrong with the nodes, or is "".
func (c *cluster) describeTrouble() string {
	var sentences []string
	add := func(lead, nodes string) {
		if nodes != "" {
			sentences = append(sentences, lead+nodes+".")
		}
	}
	if c.quorumLost {
		sentences = append(sentences, "Quorum is lost.")
	}
	add("Not answering: ", c.nameMembers(member.isLost))
	add("Running, but cut off from a quorum: ", c.nameMembers(member.isCutOff))
	add("Draining: ", c.nameMembers(member.isDraining))
	return strings.Join(sentences, " ")
}

// describeSilentHosts tells a frozen node from a stopped one, as far as the admin API's addresses do.
func (c *cluster) describeSilentHosts() string {
	var hosts []string
	for _, host := range c.silent {
		how := " cannot be reached"
		if host.Silence == Hangs {
			how = " hangs (frozen, or off the network)"
		}
		hosts = append(hosts, host.URL+how)
	}
	if hosts == nil {
		return ""
	}
	return "Admin API: " + shortList(hosts) + "."
}

// orLostQuorum replaces a failure that follows from a lost quorum, since its own advice would mislead.
func (c *cluster) orLostQuorum(failure string) string {
	if c.quorumLost && failure != "" {
		return noQuorum
	}
	return failure
}
