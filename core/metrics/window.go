package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"kwdb-mcp-server/core/timetext"
)

const (
	// KWDB keeps a reading every 10 s for 10 days, and after that one every 30 min.
	fineSample    = 10 * time.Second
	coarseSample  = 30 * time.Minute
	fineRetention = 10 * day
	day           = 24 * time.Hour

	defaultSpan   = time.Hour
	defaultPoints = 60
	// clockMargin allows for a node whose clock is a little behind ours.
	clockMargin = 2 * time.Second
)

// Window is a time range in Unix milliseconds, and the length of each sample in it.
type Window struct {
	StartMS  int64 `json:"start_ms"`
	EndMS    int64 `json:"end_ms"`
	SampleMS int64 `json:"sample_ms"`
}

// Recent is the span that ends now, at a sample and a start that KWDB accepts.
func Recent(nowMS int64, span, sample time.Duration) Window {
	w := Window{nowMS - span.Milliseconds(), nowMS, roundUp(max(sample, 1), fineSample).Milliseconds()}
	w.StartMS = min(w.StartMS, w.latestStart(nowMS))
	return w
}

func (w Window) sample() time.Duration { return time.Duration(w.SampleMS) * time.Millisecond }

// latestStart is the last start that KWDB accepts: it rounds down to a sample, which must be over.
func (w Window) latestStart(nowMS int64) int64 {
	return (nowMS-clockMargin.Milliseconds())/w.SampleMS*w.SampleMS - 1
}

func roundUp(d, step time.Duration) time.Duration { return (d + step - 1) / step * step }

// isInAnotherUnit knows Unix seconds, microseconds and nanoseconds of this century by their size.
func isInAnotherUnit(ms int64) bool {
	isSeconds, isFiner := ms >= 1e9 && ms < 1e10, ms >= 1e15
	return ms < 0 || isSeconds || isFiner
}

// withDefaults fills in what the caller left out, which is whatever is zero.
func (w Window) withDefaults(last string, nowMS int64) (Window, error) {
	for _, ms := range []int64{w.StartMS, w.EndMS} {
		if isInAnotherUnit(ms) {
			return w, fmt.Errorf("start_ms and end_ms are Unix milliseconds, and %d is in another unit; now is %d. Or give last, such as \"15m\"", ms, nowMS)
		}
	}
	span := defaultSpan
	if strings.TrimSpace(last) != "" {
		if w.StartMS != 0 {
			return w, errors.New("give either last or start_ms, not both")
		}
		var err error
		if span, err = timetext.ParseSpan(last); err != nil {
			return w, fmt.Errorf("last: %w", err)
		}
	}
	w.EndMS = cmp.Or(w.EndMS, nowMS)
	w.StartMS = cmp.Or(w.StartMS, max(w.EndMS-span.Milliseconds(), 0))
	switch {
	case w.StartMS > nowMS:
		return w, fmt.Errorf("the window is in the future: it starts at %s, and now is %s (%d). Give last, such as \"15m\"", formatMS(w.StartMS), formatMS(nowMS), nowMS)
	case w.StartMS >= w.EndMS:
		return w, fmt.Errorf("start_ms (%s) must be before end_ms (%s): swap them, or give last, such as \"15m\"", formatMS(w.StartMS), formatMS(w.EndMS))
	}
	w.EndMS = min(w.EndMS, nowMS)
	return w, nil
}

// withSample gives the window a sample that KWDB accepts and that makes at most maxPoints, and says what it changed.
func (w Window) withSample(nowMS int64, maxPoints int) (Window, []string, error) {
	if w.SampleMS < 0 || w.SampleMS > (365*day).Milliseconds() {
		return w, nil, errors.New("sample_ms must be from 10000 to a year, in milliseconds; or leave it out")
	}
	var notices []string
	span := time.Duration(w.EndMS-w.StartMS) * time.Millisecond
	old := nowMS-w.StartMS > fineRetention.Milliseconds()
	asked := time.Duration(w.SampleMS) * time.Millisecond
	sample := roundUp(asked, fineSample)
	// KWDB rounds the start down, which can add a sample.
	finest := span / time.Duration(max(maxPoints-1, 1))
	switch {
	case asked == 0:
		sample = roundSample(max(finest, span/defaultPoints), old)
	case sample < finest:
		sample = roundSample(finest, old)
		notices = append(notices, fmt.Sprintf("The sample was raised from %s to %s so that the result fits; "+
			"ask for a shorter window or fewer metrics to see finer detail.", timetext.FormatSpan(asked), timetext.FormatSpan(sample)))
	case sample != asked:
		notices = append(notices, fmt.Sprintf("The sample was rounded from %s to %s: KWDB takes multiples of 10s.", timetext.FormatSpan(asked), timetext.FormatSpan(sample)))
	}
	if old && sample%coarseSample != 0 {
		notices = append(notices, "Data over 10 days old shows only at a sample that is a multiple of 30m.")
	}
	w.SampleMS = sample.Milliseconds()
	if latest := w.latestStart(nowMS); w.StartMS > latest {
		w.StartMS = latest
		notices = append(notices, "The start was moved back to "+formatMS(latest)+": KWDB reports only samples that are over.")
	}
	return w, notices, nil
}

// roundSample is the first round length from least up.
func roundSample(least time.Duration, old bool) time.Duration {
	for _, seconds := range []time.Duration{10, 20, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200} {
		if sample := seconds * time.Second; sample >= least && (!old || sample >= coarseSample) {
			return sample
		}
	}
	return roundUp(least, day)
}

func formatMS(ms int64) string { return time.UnixMilli(ms).UTC().Format(time.RFC3339) }
