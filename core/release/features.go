package release

// Feature is something that only later versions have. Its value is the first of them.
type Feature Version

// Has reports whether the version has a feature.
func (v Version) Has(feature Feature) bool { return !v.before(Version(feature)) }

// The features, dated by the source of the tagged releases. Behaviour that was only seen to differ between
// 2.2.2 and 3.2.1 is put at 3.0, which has a new time-series engine.
var (
	// MillisecondCasts: timestamp::FLOAT8 gives milliseconds, where it gave seconds.
	MillisecondCasts = Feature{3, 0, 0}
	// RuntimeMetrics: the sys.* metrics are sampled, where they stayed 0.
	RuntimeMetrics = Feature{3, 0, 0}
	// ConsistencyLatency: the metric raft.replica.consistent.latency.
	ConsistencyLatency = Feature{3, 0, 0}
	// SoundAverages: the aggregates after avg() are right when a query groups by primary tags.
	SoundAverages = Feature{3, 0, 0}
	// RetentionOnWrite: a row past the retention is not stored, where it stayed until the next clean-up.
	RetentionOnWrite = Feature{3, 0, 0}
	// Partitions: a relational table heeds PARTITION BY.
	Partitions = Feature{3, 0, 0}
	// StrictGrammar: comment is reserved, a group window goes last, and last() takes a time on any table.
	StrictGrammar = Feature{3, 0, 0}
	// Routines: procedures, triggers and streams.
	Routines = Feature{3, 0, 0}
	// LargeObjects: the types BLOB and CLOB.
	LargeObjects = Feature{3, 0, 0}
	// WholeTotals: an aggregate over one device of a table with several primary tags is always one row.
	WholeTotals = Feature{3, 0, 0}
	// SoundReadingOrder: first() and last() are right after late readings.
	SoundReadingOrder = Feature{3, 0, 0}
	// SoundBuckets: an aggregate by time_bucket takes in no reading from outside its range of time.
	SoundBuckets = Feature{3, 0, 0}
	// FastSummaries: the engine's own aggregates are right inside a subquery too.
	FastSummaries = Feature{3, 0, 0}
	// ExactRanges: a range of time keeps exactly its readings, wherever it begins and whatever reads it.
	ExactRanges = Feature{3, 0, 0}
	// ExtremeRows: a column beside a lone min() or max() comes from that row.
	ExtremeRows = Feature{3, 0, 0}
	// NullEvents: EVENT_WINDOW takes a NULL condition for false, where it failed.
	NullEvents = Feature{3, 0, 0}
	// Distribution: SHOW DISTRIBUTION, with a time-series table's size.
	Distribution = Feature{3, 1, 0}
	// Statistics: quantile, var_pop and to_timestamp.
	Statistics = Feature{3, 1, 0}
	// PartialTagDelete: a time-series DELETE may name just some of the primary tags.
	PartialTagDelete = Feature{3, 2, 0}
	// Compression: a column's own COMPRESS.
	Compression = Feature{3, 2, 0}
	// Fill: the FILL clause.
	Fill = Feature{3, 2, 0}
	// OrderedByAnyTime: first() and last() take the time to go by as a second argument, over any rows.
	OrderedByAnyTime = Feature{3, 2, 0}
	// NullStates: STATE_WINDOW keeps a row with a NULL state in the open window, where it left the row out.
	NullStates = Feature{3, 2, 0}
	// ExactFloat4: a FLOAT4 keeps every digit, where it was rounded to six decimals.
	ExactFloat4 = Feature{3, 2, 1}
	// ClusterZone: the cluster setting cluster.connection.timezone.
	ClusterZone = Feature{3, 2, 1}
	// CaselessText: the type CITEXT.
	CaselessText = Feature{3, 2, 1}
	// SparseTables: CREATE SPARSE TABLE.
	SparseTables = Feature{3, 2, 2}
	// Pipes: pipes and publications. This is from the manual of 3.3.
	Pipes = Feature{3, 3, 0}
)

// The values of the cluster setting ts.dedup.rule that only older versions take.
const (
	// FormerKeepRule is the name of keep.experimental up to 3.1.
	FormerKeepRule = "keep"
	// FormerRejectRule is in 2.2. It stores no row that repeats a device and time, and may drop the statement's others too.
	FormerRejectRule = "reject"
)
