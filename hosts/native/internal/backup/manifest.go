package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/hosts/native/internal/catalog"
)

// The stored formats, which docs/reference/formats.md describes. The first is what EXPORT DATABASE writes, with no manifest.
const (
	formatName  = "kwdb-mcp-backup/"
	plainExport = formatName + "1"
	format      = formatName + "2"
)

// The folders of a manifest. The second is there if the proof found other rows in the files than the first says.
const (
	manifestFolder = "manifest"
	amendedFolder  = "manifest-amended"
)

// manifest is all that a restore needs besides the files of rows.
type manifest struct {
	Format     string    `json:"format"`
	Database   string    `json:"database"`
	TimeSeries bool      `json:"time_series"`
	MadeAt     time.Time `json:"made_at,omitzero"`
	// Nodes are those that may have written files.
	Nodes   []string `json:"nodes"`
	Create  []string `json:"create"`
	Schemas []string `json:"schemas,omitempty"`
	Parts   []part   `json:"parts"`
}

type part struct {
	*catalog.Part
	// Rows is nil for a view or a sequence.
	Rows *storedRows `json:"rows,omitempty"`
}

type storedRows struct {
	Folder string `json:"folder"`
	// Files are listed for a relational table, since IMPORT takes them only by name.
	Files []string `json:"files,omitempty"`
	// Columns are those of the files. Computed are among them.
	Columns  []string `json:"columns"`
	Computed []string `json:"computed,omitempty"`
	// FineTimes marks a time-series table with times finer than a millisecond.
	FineTimes bool   `json:"fine_times,omitempty"`
	Count     int64  `json:"count"`
	Checksum  string `json:"checksum"`
	// Changed says that Count and Checksum are those of the files, and the table was never seen with these rows.
	Changed bool `json:"changed,omitempty"`
	// CountAfter is set if a backup with no proof saw the count move during the export. The files then need not have Checksum.
	CountAfter *int64 `json:"count_after,omitempty"`
}

func label(name [2]string) string { return sqltext.QuotePath(name[:]...) }

func pathIn(databaseName string, name [2]string) string {
	return sqltext.QuotePath(databaseName, name[0], name[1])
}

// newManifest lacks what only the export tells.
func newManifest(databaseName string, isTimeSeries bool, contents *catalog.Contents) *manifest {
	m := &manifest{Format: format, Database: databaseName, TimeSeries: isTimeSeries, Create: contents.Create, Schemas: contents.Schemas}
	for i, defined := range contents.Parts {
		p := part{Part: defined}
		if p.Kind == "table" {
			// The number keeps apart the names that make the same folder.
			p.Rows = &storedRows{Folder: fmt.Sprintf("rows/%d-%s", i+1, folderName(p.Name[1])), FineTimes: isTimeSeries && slices.ContainsFunc(p.Columns, isFineTime)}
			for _, column := range p.Columns {
				if p.Rows.Columns = append(p.Rows.Columns, column.Name); column.Generation != "" {
					p.Rows.Computed = append(p.Rows.Computed, column.Name)
				}
			}
		}
		m.Parts = append(m.Parts, p)
	}
	return m
}

func isFineTime(c schema.Column) bool {
	const millisecondDigits = 3
	valueType := sqltype.Parse(c.Type)
	return valueType.Family == sqltype.Timestamp && valueType.Size > millisecondDigits
}

func tablesOf(parts []part) []part {
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.Rows == nil })
}

// store writes a manifest as the one value of a CSV file, since EXPORT is the only way to a node's disk.
func (c *cluster) store(ctx context.Context, m *manifest, folderURL string) error {
	text, err := json.Marshal(m)
	if err == nil {
		_, err = c.write(ctx, "EXPORT INTO CSV "+sqltext.QuoteString(folderURL)+" FROM SELECT "+sqltext.QuoteString(string(text)))
	}
	return err
}

// readManifest changes nothing. For a plain export it gives only the Format.
func (c *cluster) readManifest(ctx context.Context, at place) (*manifest, error) {
	for _, folder := range []string{amendedFolder, manifestFolder} {
		if _, exists, err := c.peek(ctx, at.url(folder)); err != nil {
			return nil, err
		} else if exists {
			return c.readManifestIn(ctx, at, folder)
		}
	}
	exists, err := c.hasFile(ctx, at.url("meta.sql"))
	if err == nil && !exists {
		err = fmt.Errorf("there is no finished backup at %s. Give the location that backup-database gave; its folder must be under extern in the store of node %s", at.url(), at.node)
	}
	return &manifest{Format: plainExport}, err
}

// readManifestIn looks for the file, whose name has the number of the node that answered when it was written.
func (c *cluster) readManifestIn(ctx context.Context, at place, folder string) (*manifest, error) {
	for _, node := range c.possibleWriters(at) {
		line, exists, err := c.peek(ctx, at.url(folder, fileName(node, 0)))
		if err != nil {
			return nil, err
		} else if exists {
			return parseManifest(line)
		}
	}
	return nil, fmt.Errorf("the backup is damaged: %s has no file", at.url(folder))
}

func parseManifest(line string) (*manifest, error) {
	text := []byte(strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(line, `"`), `"`), `""`, `"`))
	var head struct{ Format string }
	if json.Unmarshal(text, &head) == nil && head.Format != format && strings.HasPrefix(head.Format, formatName) {
		return nil, fmt.Errorf("the backup has the format %.40q, and this server reads up to %s; use a newer server", head.Format, format)
	}
	m := &manifest{}
	if json.Unmarshal(text, m) != nil || m.Format != format {
		return nil, errors.New("the backup is damaged: its manifest cannot be read")
	}
	return m, m.check()
}
