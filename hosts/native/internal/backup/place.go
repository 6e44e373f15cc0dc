package backup

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	defaultFolder    = "backups"
	maxToBytes       = 200
	maxLocationBytes = 1000
	// specialInPath is what KWDB reads as part of a URL or of a pattern.
	specialInPath = `%#?*[]\`
)

var nodeLocalURL = regexp.MustCompile(`^(?i:nodelocal)://(\d+|self|)(?:/(.*))?$`)

// place is a folder under a node's extern directory. With no node, it is on the one that answers.
type place struct{ node, folder string }

// parsePlace reads the value of an argument.
func parsePlace(argument, typed string, maxBytes int) (place, error) {
	if len(typed) > maxBytes {
		return place{}, fmt.Errorf("%s is over %d bytes", argument, maxBytes)
	}
	p := place{folder: unquoted(typed)}
	if match := nodeLocalURL.FindStringSubmatch(p.folder); match != nil {
		p.folder = match[2]
		if match[1] != "self" && match[1] != "0" {
			p.node = match[1]
		}
	} else if strings.Contains(p.folder, ":") || strings.HasPrefix(p.folder, "/") || strings.HasPrefix(p.folder, "~") {
		return p, errors.New(argument + " must be a folder such as weekly, or nodelocal://1/weekly: KWDB keeps it under extern in a node's store")
	}
	parts := slices.DeleteFunc(strings.Split(p.folder, "/"), func(part string) bool { return part == "" || part == "." })
	if slices.Contains(parts, "..") || strings.ContainsAny(p.folder, specialInPath) || strings.ContainsFunc(p.folder, unicode.IsControl) {
		return p, errors.New(argument + " must not hold .., a control character, or any of " + specialInPath)
	}
	p.folder = cmp.Or(strings.Join(parts, "/"), defaultFolder)
	return p, nil
}

func (p place) on(c *cluster) place { return place{cmp.Or(p.node, c.node), p.folder} }

func (p place) url(within ...string) string {
	return strings.Join(append([]string{"nodelocal://" + p.node, p.folder}, within...), "/")
}

// fresh is a new folder for a backup, because KWDB 2.2 writes over an earlier export without a word.
func (p place) fresh(c *cluster, databaseName string) place {
	folder := fmt.Sprintf("%s/%s-%s-%s", p.folder, folderName(databaseName), c.now.UTC().Format("20060102-150405"), c.random)
	return place{p.node, folder}.on(c)
}

func folderName(name string) string {
	return fmt.Sprintf("%.40s", strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) || r == '-' {
			return r
		}
		return '_'
	}, name))
}
