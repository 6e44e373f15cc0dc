package overlap

import (
	"maps"
	"slices"

	"kwdb-mcp-server/core/timetext"
)

// KnowsTimes is false if a row is at now().
func (b *Batch) KnowsTimes() bool { return !b.hasRow(func(r row) bool { return isNow(r.time) }) }

// Collides reports a row with the device and time of a stored reading. It follows Findings.
func (b *Batch) Collides() bool { return b.hasRow(func(r row) bool { return r.collides }) }

func (b *Batch) hasRow(wanted func(row) bool) bool {
	for _, d := range b.devices {
		if slices.ContainsFunc(d.rows, wanted) {
			return true
		}
	}
	return false
}

// EachAdded gives the primary tags and the time of each reading that the table does not have yet, by device and in
// the order of time. It follows Findings, and take must not keep the row.
func (b *Batch) EachAdded(take func(key [][]byte) error) error {
	for _, name := range slices.Sorted(maps.Keys(b.devices)) {
		d := b.devices[name]
		key := append(d.wireKey(), nil)
		for i, r := range d.rows {
			if r.collides || i > 0 && d.rows[i-1].time == r.time {
				continue
			}
			key[len(d.key)] = b.clock.at(r.time).UTC().AppendFormat(key[len(d.key)][:0], timetext.UTCLayout)
			if err := take(key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *device) wireKey() (key [][]byte) {
	for _, tag := range d.key {
		key = append(key, []byte(tag))
	}
	return key
}

// NewDevices gives the primary tags of the batch's devices that the table does not have. eachRow reads the table.
func (b *Batch) NewDevices(eachRow func(sql string, take func(row [][]byte) error) error) (keys [][][]byte, err error) {
	known := map[*device]bool{}
	err = eachRow("SELECT "+quotedNames(b.primaryTags)+" FROM "+b.table.Devices()+where(b.deviceFilters()), func(row [][]byte) error {
		known[b.storedDevice(row)] = true
		return nil
	})
	for _, name := range slices.Sorted(maps.Keys(b.devices)) {
		if d := b.devices[name]; !known[d] {
			keys = append(keys, d.wireKey())
		}
	}
	return keys, err
}
