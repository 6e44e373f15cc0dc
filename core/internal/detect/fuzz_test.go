package detect

import (
	"math"
	"testing"
)

// FuzzJudge reads each pair of bytes as the time to the next reading and its value.
func FuzzJudge(f *testing.F) {
	m := newMeter(1, 9)
	var seed []byte
	for _, v := range m.Values {
		seed = append(seed, 15, byte(v/m.usual[0]*40))
	}
	for _, length := range []int{60, 64, 130, 400, len(seed)} {
		f.Add(seed[:length], uint8(0), false)
		f.Add(append(seed[:length:length], 200, 255, 0, 0, 1, 254), uint8(length), true)
	}
	f.Fuzz(func(t *testing.T, data []byte, style uint8, aggregated bool) {
		var s Series
		at, total := int64(0), 0.0
		for i := 0; i+1 < len(data); i += 2 {
			at += int64(data[i]) * []int64{60_000, 1, 3_600_000, 86_400_000}[style%4]
			v := float64(data[i+1])
			switch total += v; style / 4 % 3 {
			case 1:
				v = total
			case 2:
				v = math.Pow(2.4, v) - 3
			}
			s.Times, s.Values = append(s.Times, at), append(s.Values, v)
			if aggregated {
				s.Lows, s.Highs = append(s.Lows, v-float64(data[i]%3)), append(s.Highs, v+float64(data[i]%5))
			}
		}
		j, _ := Judge(s, Options{})
		for _, e := range j.Events {
			inOrder := 0 <= e.Start && e.Start <= e.At && e.At <= e.End && e.End < len(s.Times)
			if sum := e.Value + e.Expected + e.Score; !inOrder || math.IsNaN(sum) || math.IsInf(sum, 0) || e.Score < 1 {
				t.Fatalf("%+v, in %d points", e, len(s.Times))
			}
		}
	})
}
