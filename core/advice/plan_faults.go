package advice

import (
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
)

// planFault is a fault of KWDB that only a query's plan confirms.
type planFault struct {
	showsIn func(plan [][]string) bool
	notice  string
}

// PlanFaultNotices warn of the known faults of KWDB that show in a query's plan. explain gives the rows of its
// EXPLAIN, and is called only if the text and the version allow such a fault. If it fails, there is no notice.
func PlanFaultNotices(t *sqltext.Tokens, version release.Version, explain func() ([][]string, error)) (notices []string) {
	suspected := suspectedFaults(t, version)
	if len(suspected) == 0 {
		return nil
	}
	plan, err := explain()
	if err != nil {
		return nil
	}
	for _, fault := range suspected {
		if fault.showsIn(plan) {
			notices = append(notices, fault.notice)
		}
	}
	return notices
}

func suspectedFaults(t *sqltext.Tokens, version release.Version) (faults []planFault) {
	if NamesATableTwice(t) {
		faults = append(faults, planFault{LosesTimeBound, LostBoundNotice})
	}
	if HasSeveralLists(t) {
		faults = append(faults, planFault{planMisreadsTagLists, tagListsNotice})
	}
	if !version.Has(release.SoundAverages) && averagesGroups(t) {
		faults = append(faults, planFault{spoilsAggregates, spoiltAggregatesNotice})
	}
	if !version.Has(release.WholeTotals) && mayTotalOneDevice(t) {
		faults = append(faults, planFault{splitsATotal, splitTotalNotice})
	}
	return faults
}
