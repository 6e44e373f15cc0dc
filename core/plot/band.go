package plot

import "slices"

// maxBandPoints is about one for each two pixels.
const maxBandPoints = 600

// BandedPanel draws one series, in order of time, against the range that was expected at each of its points.
func BandedPanel(name, seriesName string, points []Point, band []BandPoint, marked Range) Panel {
	var line downsampler
	for _, point := range points {
		line.add(point)
	}
	panel := Panel{Name: name, Series: []Series{{Name: seriesName, Runs: line.runs(true)}}, Marked: &marked, allPoints: points}
	for part := range slices.Chunk(band, len(band)/maxBandPoints+1) {
		widest := BandPoint{(part[0].X + part[len(part)-1].X) / 2, part[0].Low, part[0].High}
		for _, point := range part {
			widest.Low, widest.High = min(widest.Low, point.Low), max(widest.High, point.High)
		}
		panel.Band = append(panel.Band, widest)
	}
	return panel
}
