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

// The statuses of /_admin/v1/liveness.
const (
	statusDead            = 1
	statusLive            = 3
	statusDecommissioning = 4
	statusDecommissioned  = 5
)

// ParseLiveness reads the reply of /_admin/v1/liveness, and sorts the nodes by id.
func ParseLiveness(body []byte) ([]Node, error) {
	var reply struct {
		Livenesses []struct {
			NodeID                    int
			Draining, Decommissioning bool
		}
		Statuses map[int]int
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Livenesses) == 0 {
		return nil, errors.New("its answer is not a list of KWDB's nodes")
	}
	nodes := make([]Node, len(reply.Livenesses))
	for i, record := range reply.Livenesses {
		state := NodeUnavailable
		switch status := reply.Statuses[record.NodeID]; {
		case status == statusLive:
			state = NodeLive
		case status == statusDecommissioning:
			state = NodeDecommissioning
		case status == statusDecommissioned, record.Decommissioning:
			state = NodeDecommissioned
		case status == statusDead:
			state = NodeDead
		case record.Draining:
			state = NodeDraining
		}
		nodes[i] = Node{ID: record.NodeID, State: state}
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
	return nodes, nil
}
