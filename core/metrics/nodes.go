package metrics

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
)

// NodeState is what a cluster knows of one of its nodes.
type NodeState string

// The states of a node.
const (
	NodeLive NodeState = "live"
	// NodeDraining is being shut down, and takes no new clients.
	NodeDraining NodeState = "draining"
	// NodeDecommissioning still runs, while its data moves to the others.
	NodeDecommissioning NodeState = "decommissioning"
	// NodeUnavailable has missed its heartbeats: it is stopped, frozen or cut off.
	NodeUnavailable NodeState = "unavailable"
	// NodeDead has been unavailable for so long that the cluster has given it up.
	NodeDead NodeState = "dead"
	// NodeDecommissioned was taken out of the cluster on purpose, and is not missed.
	NodeDecommissioned NodeState = "decommissioned"
)

// Node is a member of a cluster.
type Node struct {
	ID    int       `json:"id"`
	State NodeState `json:"state"`
}

// IsDown reports a node that should be running, and is not heard from.
func (n Node) IsDown() bool { return n.State == NodeUnavailable || n.State == NodeDead }

func (n Node) isRunning() bool { return !n.IsDown() && n.State != NodeDecommissioned }

// The statuses of /_admin/v1/liveness. The others do not tell whether the node runs.
const (
	statusDead           = 1
	statusUnavailable    = 2
	statusLive           = 3
	statusDecommissioned = 5
)

// Liveness is the reply of /_admin/v1/liveness, and when it was given, by the node's clock.
type Liveness struct {
	Body string `json:"body"`
	AtMS int64  `json:"at_ms"`
}

type livenessRecord struct {
	NodeID     int
	Expiration struct {
		WallTime int64 `json:",string"`
	}
	Draining, Decommissioning bool
}

// Nodes lists the nodes by id.
func (l Liveness) Nodes() ([]Node, error) {
	var reply struct {
		Livenesses []livenessRecord
		Statuses   map[int]int
	}
	if json.Unmarshal([]byte(l.Body), &reply) != nil || len(reply.Livenesses) == 0 {
		return nil, errors.New("its answer is not a list of KWDB's nodes")
	}
	nodes := make([]Node, len(reply.Livenesses))
	for i, record := range reply.Livenesses {
		nodes[i] = Node{ID: record.NodeID, State: record.state(reply.Statuses[record.NodeID], l.AtMS)}
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
	return nodes, nil
}

func (r livenessRecord) state(status int, atMS int64) NodeState {
	expired := r.Expiration.WallTime/nanosPerMS <= atMS
	switch {
	case status == statusLive:
		return NodeLive
	case status == statusDead:
		return NodeDead
	case status == statusDecommissioned, r.Decommissioning && expired:
		return NodeDecommissioned
	case r.Decommissioning:
		return NodeDecommissioning
	case r.Draining && !expired:
		return NodeDraining
	case status == statusUnavailable, expired:
		return NodeUnavailable
	}
	return NodeLive
}
