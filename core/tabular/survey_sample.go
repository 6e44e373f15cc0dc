package tabular

import (
	"hash/crc32"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
)

// Primary tags are tried on a sample of this many rows, or fewer if they would have more cells than that.
const keySampleRows, keySampleCells = 20000, 2 << 20

// keySample is all the rows of some times, from all over the files, since a file that is sorted by
// device shows only one in its first rows. The columns hold the hashes of their own values.
type keySample struct {
	// times has a hash of each row's time, and files the number of its file.
	times, files []uint32
	// A time is left out if its hash is above this.
	highestTime uint32
}

func addToHash(hash uint32, cell Cell) uint32 {
	const scatter = 0x9e3779b1
	return (hash ^ crc32.ChecksumIEEE(trimSpace(cell.Text))) * scatter
}

// sample takes a record if its time is one of the sample's. Where no time shows, it has the first rows.
func (s *Survey) sample(r Record, file uint32, targets []*surveyedColumn, timePositions []int) {
	var at uint32
	for _, position := range timePositions {
		at = addToHash(at, lists.At(r.Cells, position))
	}
	most := min(keySampleRows, keySampleCells/max(len(s.columns), 1))
	if len(s.times) >= most && at < s.highestTime {
		s.thinSample()
	}
	if at > s.highestTime || len(s.times) >= most {
		return
	}
	row := len(s.times)
	s.times, s.files = append(s.times, at), append(s.files, file)
	for position, c := range targets {
		if c != nil && !c.isUnpivoted {
			c.sample = append(c.sample, make([]uint32, len(s.times)-len(c.sample))...)
			c.sample[row] = addToHash(c.sample[row], lists.At(r.Cells, position))
		}
	}
}

// thinSample drops about half of the times. If most rows share one time, it stays, and the sample may stay full.
func (s *Survey) thinSample() {
	sorted := slices.Sorted(slices.Values(s.times))
	if s.highestTime = sorted[len(sorted)/2]; s.highestTime == sorted[len(sorted)-1] {
		s.highestTime = 0
		return
	}
	thin := func(values []uint32) []uint32 {
		kept := values[:0]
		for row, value := range values {
			if s.times[row] <= s.highestTime {
				kept = append(kept, value)
			}
		}
		return kept
	}
	for _, c := range s.columns {
		c.sample = thin(c.sample)
	}
	s.files = thin(s.files)
	s.times = thin(s.times)
}
