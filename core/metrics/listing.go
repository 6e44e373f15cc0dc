package metrics

import "time"

// Listing is the catalog with current values.
type Listing struct {
	Metrics []Listed `json:"metrics"`
	Notice  string   `json:"notice,omitempty"`
}

// Listed is a metric and its latest sample, if it has one.
type Listed struct {
	Metric
	Value *Number `json:"value"`
	At    string  `json:"at,omitempty"`
}

// CurrentQueries asks for the latest samples of the whole catalog.
func CurrentQueries(nowMS int64) (Window, []Query) {
	var queries []Query
	for _, m := range Catalog() {
		queries = append(queries, m.Query(false))
	}
	return Recent(nowMS, 2*time.Minute, fineSample), queries
}

// NewListing takes the reply to CurrentQueries, or nil.
func NewListing(reply []Series) Listing {
	listing := Listing{Notice: unmeasuredNotice(reply)}
	for i, m := range Catalog() {
		if i < len(reply) && reply[i].UnmeasuredIn != "" {
			continue
		}
		listed := Listed{Metric: m}
		if i < len(reply) && len(reply[i].Points) > 0 {
			latest := reply[i].Points[len(reply[i].Points)-1]
			listed.Value, listed.At = new(Number(latest.Value)), formatMS(latest.Nanos/nanosPerMS)
		}
		listing.Metrics = append(listing.Metrics, listed)
	}
	return listing
}
