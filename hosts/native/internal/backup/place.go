package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"kwdb-mcp-server/hosts/native/internal/database"
)

const (
	defaultFolder = "backups"
	maxToBytes    = 200
	// specialInPath is what KWDB reads as part of a URL or of a pattern.
	specialInPath = `%#?*[]\`
)

var nodeLocalURL = regexp.MustCompile(`^(?i:nodelocal)://(\d+|self|)(?:/(.*))?$`)

// destination is a folder under a node's extern directory. With no node, it is on the one that answers.
type destination struct{ node, folder string }

func parseDestination(to string) (destination, error) {
	if len(to) > maxToBytes {
		return destination{}, fmt.Errorf("to is over %d bytes", maxToBytes)
	}
	d := destination{folder: strings.Trim(strings.TrimSpace(to), "\"'`")}
	if match := nodeLocalURL.FindStringSubmatch(d.folder); match != nil {
		d.folder = match[2]
		if match[1] != "self" && match[1] != "0" {
			d.node = match[1]
		}
	} else if strings.Contains(d.folder, ":") || strings.HasPrefix(d.folder, "/") || strings.HasPrefix(d.folder, "~") {
		return d, errors.New("to must be a folder such as weekly, or nodelocal://1/weekly: KWDB writes it under extern in a node's store")
	}
	parts := slices.DeleteFunc(strings.Split(d.folder, "/"), func(part string) bool { return part == "" || part == "." })
	if slices.Contains(parts, "..") || strings.ContainsAny(d.folder, specialInPath) || strings.ContainsFunc(d.folder, unicode.IsControl) {
		return d, errors.New("to must not hold .., a control character, or any of " + specialInPath)
	}
	d.folder = cmp.Or(strings.Join(parts, "/"), defaultFolder)
	return d, nil
}

// place is where one backup is.
type place struct {
	url, node string
	// random tells this backup from any other.
	random string
}

// freshPlace is always a new folder, because KWDB 2.2 writes over an earlier export without a word.
func (d destination) freshPlace(ctx context.Context, tenant *database.Tenant, name string) (place, error) {
	rows, err := tenant.Query(ctx, "SELECT node_id, now(), gen_random_uuid() FROM kwdb_internal.node_build_info LIMIT 1")
	if err != nil {
		return place{}, err
	}
	now, err := time.Parse(time.RFC3339, field(rows, 0, "now"))
	if err != nil {
		return place{}, fmt.Errorf("cannot read the database's clock: %w", err)
	}
	p := place{node: cmp.Or(d.node, rows.Value())}
	p.random, _, _ = strings.Cut(field(rows, 0, "gen_random_uuid"), "-")
	p.url = fmt.Sprintf("nodelocal://%s/%s/%.40s-%s-%s", p.node, d.folder, strings.Map(plainInFolderName, name), now.UTC().Format("20060102-150405"), p.random)
	return p, nil
}

func plainInFolderName(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsNumber(r) || r == '-' {
		return r
	}
	return '_'
}

func (p place) folderOf(t *table) string {
	return p.url + "/" + url.PathEscape(t.Schema) + "/" + url.PathEscape(t.Name)
}
