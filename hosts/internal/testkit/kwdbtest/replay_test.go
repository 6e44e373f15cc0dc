package kwdbtest

import (
	"slices"
	"testing"
)

func TestAnAbandonedReadIsReplayedOnlyIfItHasNoAnswer(t *testing.T) {
	abandoned, answered := &exchange{Send: []string{"Query SELECT 1"}}, &exchange{Send: []string{"Query SELECT 1"}, Reply: []reply{{Ready: "I"}}}
	endless := &exchange{Send: []string{"Query SELECT pg_sleep(600)"}}
	got := withoutAbandonedReads([]*exchange{abandoned, answered, endless})
	if !slices.Equal(got, []*exchange{answered, endless}) {
		t.Errorf("got %+v, want only %+v and %+v", got, answered, endless)
	}
}
