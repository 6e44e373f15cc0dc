package mcpserver

import (
	"context"
	"regexp"
	"sync"
	"time"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

const (
	// versionTimeout is short, since the rest of product_info needs no database.
	versionTimeout     = 3 * time.Second
	maxDatabaseComment = 2000
)

type productInfo struct {
	Name        string      `json:"product_name"`
	Description string      `json:"description"`
	Features    []string    `json:"features"`
	Version     versionInfo `json:"version_info"`
	Notice      string      `json:"notice,omitempty"`
}

type versionInfo struct {
	Version   string `json:"version"`
	Full      string `json:"full_version"`
	BuildDate string `json:"build_date"`
	Platform  string `json:"platform"`
	// API is the version of this server.
	API string `json:"api_version"`
}

// versionText matches "KaiwuDB V3.2.1 (x86_64-linux-gnu, built 2026/06/01 10:00:00, …)" and "15.4 (Debian …)".
var versionText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\d+(?:\.\d+)*\S*)(?: \(([^,]+), built ([^,)]+))?`)
})

func versionOf(engine database.Engine) versionInfo {
	info := versionInfo{Version: "unknown", Full: engine.Version}
	if engine.Dialect == sqltext.PostgreSQL {
		info.Full = "PostgreSQL " + engine.Version
	}
	if match := versionText().FindStringSubmatch(engine.Version); match != nil {
		info.Version, info.Platform, info.BuildDate = match[1], match[2], match[3]
	}
	return info
}

func (s *Server) productInfo(ctx context.Context, _ string) ([]byte, error) {
	info := productInfo{
		Name:        "KWDB (KaiwuDB)",
		Description: "A distributed database that keeps time-series and relational data behind one SQL interface.",
		Features: []string{
			"Time-series tables with tags, retention and compression",
			"Relational tables with ACID transactions",
			"Joins across the two engines",
			"Time buckets, gap filling and grouping windows",
			"The PostgreSQL wire protocol",
		},
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	var engine database.Engine
	if cat, err := s.catalog(ctx); err != nil {
		info.Notice = "The version is unknown: " + result.Cut(err.Error(), maxFailurePart)
	} else {
		engine = cat.Engine
	}
	info.Version = versionOf(engine)
	info.Version.API = s.options.Version
	return result.Marshal(info)
}

type databaseInfo struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	Engine     string `json:"engine_type"`
	Comment    string `json:"comment"`
	Properties struct {
		Encoding string `json:"encoding"`
		Owner    string `json:"owner"`
		// Created is always empty: neither engine records it.
		Created string `json:"creation_time"`
	} `json:"properties"`
	Tables     []string `json:"tables"`
	TableCount int      `json:"table_count"`
	// Partitions counts those that Tables leaves out.
	Partitions int    `json:"partition_count,omitempty"`
	Notice     string `json:"notice,omitempty"`
}

func (s *Server) databaseInfo(ctx context.Context, name string) ([]byte, error) {
	cat, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	found, err := cat.Database(ctx, name)
	if err != nil {
		return nil, err
	}
	entries, err := cat.Tables(ctx, found.Name)
	if err != nil {
		return nil, err
	}
	info := databaseInfo{Name: found.Name, Version: versionOf(cat.Engine).Version, Engine: found.Engine, Comment: result.Cut(found.Comment, maxDatabaseComment)}
	info.Properties.Encoding, info.Properties.Owner = found.Encoding, found.Owner
	var names []string
	for _, e := range schema.WithoutPartitions(entries) {
		if e.Schema != "public" {
			e.Name = e.Schema + "." + e.Name
		}
		names = append(names, e.Name)
		info.Partitions += e.PartitionCount + e.SubPartitionCount
	}
	return s.fittedPage("tables", s.options.MaxResultBytes, func(pageBytes int) ([]byte, error) {
		var page schema.Page
		info.Tables, page = schema.PageOf(names, 0, pageBytes, "tables")
		if info.TableCount, info.Notice = page.Total, page.Notice; !found.Reachable {
			info.Notice = "Its tables are not listed: on PostgreSQL a connection sees only its own database."
		}
		return result.Marshal(info)
	})
}

func (s *Server) tableInfo(ctx context.Context, name string) ([]byte, error) {
	cat, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	return s.describeTable(ctx, cat, "", name, 0, s.options.MaxResultBytes)
}

// metricsCatalog is useful without values, so it gives the reason for their absence and does not fail.
func (s *Server) metricsCatalog(ctx context.Context, _ string) ([]byte, error) {
	window, queries := metrics.CurrentQueries(time.Now().UnixMilli())
	var reply []metrics.Series
	client, err := s.admin(ctx)
	if err == nil {
		reply, err = client.Query(ctx, window, queries)
	}
	listing := metrics.NewListing(reply)
	if err != nil {
		listing.Notice = "No current values: " + describe(err)[0]
	}
	return result.Marshal(listing)
}
