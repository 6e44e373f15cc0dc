package backup

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// peek says whether a node has a folder or a file of CSV, and gives the file's first line. KWDB has no statement that
// reads a file without storing it. But asked for a table's definition from a file that holds none, it refuses before
// it writes anything, and its syntax error quotes the line.
func (c *cluster) peek(ctx context.Context, url string) (line string, exists bool, err error) {
	_, err = c.write(ctx, "IMPORT TABLE CREATE USING "+sqltext.QuoteString(url))
	refusal, refused := database.Refusal(err)
	switch {
	case !refused:
		return "", true, err
	case isMissingFile(err):
		return "", false, nil
	case strings.HasPrefix(refusal.Detail, "source SQL:\n"):
		return strings.Split(refusal.Detail, "\n")[1], true, nil
	case strings.Contains(refusal.Message, " a directory"), strings.Contains(refusal.Message, "table sql file"):
		return "", true, nil
	}
	return "", false, err
}

// hasFile asks for a name beneath the file, which is "not a directory" if the file is there. So the file is not
// read: it may be large, or be a definition that KWDB would run.
func (c *cluster) hasFile(ctx context.Context, url string) (bool, error) {
	_, exists, err := c.peek(ctx, url+"/-")
	return exists, err
}

func isMissingFile(err error) bool {
	refusal, refused := database.Refusal(err)
	return refused && refusal.Detail == "" && (strings.Contains(refusal.Message, "no such file") || strings.Contains(refusal.Message, "has no csv files"))
}

// fileName is what EXPORT calls a chunk of the rows that a node wrote.
func fileName(node string, chunk int) string { return fmt.Sprintf("n%s.%d.csv", node, chunk) }

// possibleWriters are the nodes whose numbers a backup's files may have, though it was made on another cluster.
func (c *cluster) possibleWriters(at place) []string {
	const highestNode = 32
	nodes := append([]string{at.node}, c.nodes...)
	for node := range highestNode {
		nodes = append(nodes, strconv.Itoa(node+1))
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// findFiles is for a folder whose files nobody listed. It takes each node's, up to the first that is missing.
func (p *plan) findFiles(ctx context.Context, folder string) (files []string, err error) {
	for _, node := range p.Nodes {
		for chunk, exists := 0, true; exists; chunk++ {
			if exists, err = p.hasFile(ctx, p.at.url(folder, fileName(node, chunk))); err != nil {
				return nil, err
			} else if exists {
				files = append(files, fileName(node, chunk))
			}
		}
	}
	return files, nil
}
