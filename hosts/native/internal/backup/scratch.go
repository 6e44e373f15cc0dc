package backup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	scratchPrefix = "kwdb_mcp_verify_"
	// cleanupTimeout is how long a scratch database may take to go, whatever became of the call.
	cleanupTimeout = time.Minute
	dropAttempts   = 10
)

// The endings of a call's scratch databases.
const (
	forProof       = ""
	forRows        = "_rows"
	forDefinitions = "_definitions"
)

func (c *cluster) scratchName(ending string) string { return scratchPrefix + c.random + ending }

// useScratch names a scratch database that is about to be made, and which dropScratch will drop.
func (c *cluster) useScratch(ending string) string {
	name := c.scratchName(ending)
	if !slices.Contains(c.scratch, name) {
		c.scratch = append(c.scratch, name)
	}
	return name
}

// dropScratch gives a notice for each database that it could not drop.
func (c *cluster) dropScratch(ctx context.Context) (notices []string) {
	for _, name := range c.scratch {
		if err := c.drop(ctx, name); err != nil {
			notices = append(notices, fmt.Sprintf("A scratch database may be left (%s): run DROP DATABASE %s CASCADE.", reasonOf(err), name))
		}
	}
	c.scratch = nil
	return notices
}

// drop ignores a cancel, and tries again for a node that is busy or restarting.
func (c *cluster) drop(ctx context.Context, scratch string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		_, err := c.write(ctx, "DROP DATABASE IF EXISTS "+scratch+" CASCADE")
		if err == nil || attempt == dropAttempts || ctx.Err() != nil {
			return err
		}
		time.Sleep(time.Second)
	}
}

// othersScratch names the scratch databases that were there before this call. It cannot tell whether they are in use.
func (c *cluster) othersScratch() (notices []string) {
	names := slices.DeleteFunc(c.databases(), func(name string) bool { return !strings.HasPrefix(name, scratchPrefix) })
	if len(names) == 0 {
		return nil
	}
	return []string{"These scratch databases belong to a backup or restore that is running, or whose server was killed: " + listed(names) +
		". If none is running, drop them to free their room."}
}
