// Package readings has the values that the reader of series gives to the methods of the core.
package readings

import (
	"encoding/json"
	"errors"
	"time"
)

// Device is one device of a table.
type Device struct {
	// Name is the JSON object of its device columns, such as {"meter":"M-1"}.
	Name json.RawMessage
	// Key is the database's text for each device column, and Tags for each tag that was asked for. NULL is nil.
	Key, Tags [][]byte
	// Rows is how many rows it has in the time that is read. With none, it has only earlier ones.
	Rows int
	// Last is the time of the last of those earlier rows. It is set only if Rows is 0.
	Last time.Time
}

// Series is a device's readings in time order.
type Series struct {
	*Device
	// Times are Unix nanoseconds. A time with no zone is taken to be in the connection's.
	Times   []int64
	Columns []Column
	// More says that the device's later readings follow in another Series.
	More bool
}

// Column has one value for each time. NULL and infinity are NaN.
type Column struct {
	Values []float64
	// Lows and Highs are set if the database aggregated the readings, and Values are then the means.
	Lows, Highs []float64
	// Labels is set for a column that was read as states. Each value is then an index of it.
	Labels []string
}

// ErrFull is what a method returns to leave a device, and the later ones, to another call.
var ErrFull = errors.New("the answer is full")

// Progress says how much of a fleet was read. A tool embeds it in its answer.
type Progress struct {
	// DevicesDone were read whole by this call, DevicesBefore by the calls that it resumes, and DevicesLeft by none.
	DevicesDone   int `json:"-"`
	DevicesBefore int `json:"devices_before,omitempty"`
	DevicesLeft   int `json:"devices_left,omitempty"`
	// LeftAreUncounted says that DevicesLeft may include devices that have no row up to the window's end.
	LeftAreUncounted bool `json:"-"`
	// Resume is the argument that goes on with the devices that are left.
	Resume string `json:"resume,omitempty"`
	// Silent have no row in the window, and NullOnly have rows in it but no value.
	Silent   Named `json:"silent_devices,omitzero"`
	NullOnly Named `json:"null_only_devices,omitzero"`
}

// IsWhole reports that this call read the whole fleet, so that a sum over it may be given.
func (p Progress) IsWhole() bool { return p.DevicesBefore == 0 && p.DevicesLeft == 0 }

// Notice tells a caller how to go on, or is "".
func (p Progress) Notice() string {
	if p.DevicesLeft == 0 {
		return ""
	}
	notice := "This is only a part of the fleet. For the devices that are left, call again with the same arguments and this resume."
	if p.LeftAreUncounted {
		notice += " Some of them may have no readings by the window's end."
	}
	return notice
}

// Named counts devices, and names the first few.
type Named struct {
	Count int               `json:"count"`
	First []json.RawMessage `json:"first"`
}

// Add counts a device.
func (n *Named) Add(name json.RawMessage) {
	const maxNamed = 10
	if n.Count++; len(n.First) < maxNamed {
		n.First = append(n.First, name)
	}
}

// Omission is a column of a device of which a method can say nothing, and why.
type Omission struct {
	Device json.RawMessage `json:"device"`
	Column string          `json:"column"`
	Reason string          `json:"reason"`
}
