// Package oracle checks KWDB's time-series answers against PostgreSQL's. It is for tests alone.
//
// A seed gives a world (tables, and the writes that filled them), a zone, and a query of the kind that
// assistants write. The query is a tree of parts, which prints both KWDB's SQL and PostgreSQL's, and which
// shrinks a part at a time while a failure stays. The generator knows nothing of how the server rewrites SQL.
//
// TestKWDBLiveOracle runs it, and its flags say how:
//
//	KWDB_URL=… go test -tags kwdb -count=1 -timeout 0 -v -run Oracle ./hosts/native/internal/oracle -first 1000 -seeds 50000
//
// Only these differences of dialect are allowed for: NULLs sort first in KWDB, its integer division is
// exact, and float sums may differ by a relative 1e-7. Rows that tie in an ORDER BY may come in any order.
// A query with no single right answer, such as last() of two devices that reported at once, is drawn again.
package oracle
