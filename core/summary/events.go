package summary

import (
	"encoding/json"
	"time"
)

// EventKind is a way in which a counter fails to count on.
type EventKind string

// The kinds.
const (
	// Reset starts again from zero.
	Reset EventKind = "reset"
	// Rollover starts again because the register is full.
	Rollover EventKind = "rollover"
	// Dropout is false readings, after which the counter goes on from where it was.
	Dropout EventKind = "dropout"
	// StepBack is a small fall, which is ignored.
	StepBack EventKind = "step_back"
	// Jump is a move to a level that counting cannot explain, as when a meter is replaced. It is not counted.
	Jump EventKind = "jump"
	// Leap is a rise far beyond all others that may yet be true. It is counted.
	Leap EventKind = "leap"
)

// Event is one such failure.
type Event struct {
	Device json.RawMessage `json:"device,omitempty"`
	Kind   EventKind       `json:"kind"`
	// At is the time of the reading To, and From is the counter before it.
	At   time.Time `json:"at"`
	From float64   `json:"from"`
	To   float64   `json:"to"`
}

// Events counts all events, and lists the first few of each kind.
type Events struct {
	Counts map[EventKind]int `json:"event_counts,omitempty"`
	First  []Event           `json:"events,omitempty"`
}

const listedOfEachKind = 5

func (e *Events) add(event Event) {
	if e.Counts == nil {
		e.Counts = map[EventKind]int{}
	}
	if e.Counts[event.Kind]++; e.Counts[event.Kind] <= listedOfEachKind {
		e.First = append(e.First, event)
	}
}

func (e *Events) merge(device json.RawMessage, other Events) {
	for _, event := range other.First {
		event.Device = device
		e.add(event)
	}
	for kind, count := range other.Counts {
		e.Counts[kind] += max(0, count-listedOfEachKind)
	}
}
