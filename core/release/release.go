// Package release is the one table of what differs between versions of KWDB.
package release

import (
	"regexp"
	"slices"
	"strconv"
)

// Version is a release of KWDB. The zero value, for a version that is not known, is taken for the newest.
type Version struct{ major, minor, patch int }

// The oldest supported release, and the newest that the server has been run against.
var (
	oldest = Version{2, 2, 0}
	newest = Version{3, 2, 1}
)

// Supported is the supported versions in words.
const Supported = "2.2 to 3.2"

var versionPattern = regexp.MustCompile(`(\d+)\.(\d+)(?:\.(\d+))?`)

// Parse finds the version in text such as "V3.2.1" or "KaiwuDB 2.2.2 (x86_64…)".
func Parse(text string) Version {
	var parts [3]int
	if match := versionPattern.FindStringSubmatch(text); match != nil {
		for i := range parts {
			parts[i], _ = strconv.Atoi(match[i+1]) // a missing patch is 0
		}
	}
	return Version{parts[0], parts[1], parts[2]}
}

func (v Version) before(other Version) bool {
	return v != Version{} && slices.Compare([]int{v.major, v.minor, v.patch}, []int{other.major, other.minor, other.patch}) < 0
}

// IsTooOld reports a version before the supported ones. Those refuse a time-series query inside a transaction.
func (v Version) IsTooOld() bool { return v.before(oldest) }

// IsUntried reports a version that is not known, or of a later series than the supported ones.
func (v Version) IsUntried() bool { return !v.before(Version{newest.major, newest.minor + 1, 0}) }

// Feature is something that only later versions have.
type Feature uint8

// The features.
const (
	// MillisecondCasts: timestamp::FLOAT8 gives milliseconds, where it gave seconds.
	MillisecondCasts Feature = iota
	// RuntimeMetrics: the sys.* metrics are sampled, where they stayed 0.
	RuntimeMetrics
	// ConsistencyLatency: the metric raft.replica.consistent.latency.
	ConsistencyLatency
	// SoundAverages: the aggregates after avg() are right when a query groups by primary tags.
	SoundAverages
	// ZonedFilters: date_trunc in a WHERE on a time-series table heeds the time zone.
	ZonedFilters
	// RetentionOnWrite: a row past the retention is not stored, where it stayed until the next clean-up.
	RetentionOnWrite
	// ExactFloat4: a FLOAT4 keeps every digit, where it was rounded to six decimals.
	ExactFloat4
	// PartialTagDelete: a time-series DELETE may name just some of the primary tags.
	PartialTagDelete
	// Partitions: a relational table heeds PARTITION BY.
	Partitions
	// StrictGrammar: comment is reserved, a group window goes last, and last() takes a time on any table.
	StrictGrammar
	// Routines: procedures, triggers and streams.
	Routines
	// Distribution: SHOW DISTRIBUTION, with a time-series table's size.
	Distribution
	// Statistics: quantile, var_pop and to_timestamp.
	Statistics
	// Compression: a column's own COMPRESS.
	Compression
	// Fill: the FILL clause.
	Fill
	// ClusterZone: the cluster setting cluster.connection.timezone.
	ClusterZone
	// LargeObjects: the types BLOB and CLOB.
	LargeObjects
	// CaselessText: the type CITEXT.
	CaselessText
	// WholeTotals: an aggregate over one device of a table with several primary tags is always one row.
	WholeTotals
	// OrderedByAnyTime: first() and last() take the time to go by as a second argument, over any rows.
	OrderedByAnyTime
	// SoundReadingOrder: first() and last() are right after late readings, and lastts() in a column finer than a millisecond.
	SoundReadingOrder
	// SoundBuckets: an aggregate by time_bucket takes in no reading from outside its range of time.
	SoundBuckets
	// ExtremeRows: a column beside a lone min() or max() comes from that row.
	ExtremeRows
	// SparseTables: CREATE SPARSE TABLE.
	SparseTables
	// NullEvents: EVENT_WINDOW takes a NULL condition for false, where it failed.
	NullEvents
	// NullStates: STATE_WINDOW keeps a row with a NULL state in the open window, where it left the row out.
	NullStates
)

// firstWith is the first version with each feature, by the source of the tagged releases. Behaviour that
// was only seen to differ between 2.2.2 and 3.2.1 is put at 3.0, which has a new time-series engine.
var firstWith = [...]Version{
	MillisecondCasts:   {3, 0, 0},
	RuntimeMetrics:     {3, 0, 0},
	ConsistencyLatency: {3, 0, 0},
	SoundAverages:      {3, 0, 0},
	ZonedFilters:       {3, 0, 0},
	RetentionOnWrite:   {3, 0, 0},
	ExactFloat4:        {3, 0, 0},
	PartialTagDelete:   {3, 2, 0},
	Partitions:         {3, 0, 0},
	StrictGrammar:      {3, 0, 0},
	Statistics:         {3, 1, 0},
	Compression:        {3, 2, 0},
	Routines:           {3, 0, 0},
	Distribution:       {3, 1, 0},
	Fill:               {3, 2, 0},
	ClusterZone:        {3, 2, 1},
	LargeObjects:       {3, 0, 0},
	CaselessText:       {3, 2, 1},
	WholeTotals:        {3, 0, 0},
	OrderedByAnyTime:   {3, 2, 0},
	SoundBuckets:       {3, 0, 0},
	SoundReadingOrder:  {3, 0, 0},
	ExtremeRows:        {3, 0, 0},
	SparseTables:       {3, 2, 2},
	NullEvents:         {3, 0, 0},
	NullStates:         {3, 2, 0},
}

// Has reports whether the version has a feature.
func (v Version) Has(feature Feature) bool { return !v.before(firstWith[feature]) }
