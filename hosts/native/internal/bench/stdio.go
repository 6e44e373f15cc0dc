package main

import (
	"context"
	"fmt"
	"strconv"
	"time"
)

type size struct{ rows, calls int }

// interleave lets a drift in the machine's speed fall on all alike. The first round only warms up.
func interleave(processes []*process, sizes []size, rounds int) error {
	for round := range rounds + 1 {
		for _, size := range sizes {
			for turn := range processes {
				p := processes[(turn+round)%len(processes)]
				if err := p.timeCalls(size.rows, size.calls); err != nil {
					return err
				}
				if round == 0 {
					clear(p.times)
				}
			}
		}
	}
	return nil
}

const starts = 5

// compare prints a row for each contender, with ratios to the first.
func compare(ctx context.Context, contenders []contender, databaseURL string, rounds int) error {
	processes, startups := make([]*process, len(contenders)), make([][]time.Duration, len(contenders))
	for attempt := range starts {
		for i, c := range contenders {
			p, err := c.start(ctx, databaseURL)
			if err != nil {
				return err
			}
			if processes[i], startups[i] = p, append(startups[i], p.startup); attempt < starts-1 {
				p.stop()
			} else {
				defer p.stop()
			}
		}
	}
	sizes := []size{{1, 200}, {20, 200}, {1000, 20}}
	if err := interleave(processes, sizes, rounds); err != nil {
		return err
	}
	fmt.Println("| Median ms (ratio to the floor) | 1 row | 20 rows | 1,000 rows | Start, ms | Peak MiB | Text of 1,000 rows, bytes |\n|---|---|---|---|---|---|---|")
	for i, p := range processes {
		fmt.Printf("| %s |", p.name)
		for _, size := range sizes {
			median, floor := medianMS(p.times[size.rows]), medianMS(processes[0].times[size.rows])
			fmt.Printf(" %.3f (%.2f) |", median, median/floor)
		}
		fmt.Printf(" %.0f | %.0f | %d |\n", medianMS(startups[i]), peakMiB(strconv.Itoa(p.cmd.Process.Pid)), p.textBytes)
	}
	return nil
}

// wireSizes prints the bytes of what a model pays for.
func wireSizes(ctx context.Context, server, databaseURL string) error {
	fmt.Println("\n| Bytes on the wire | tools/list | 20 rows | 1,000 rows asked for |\n|---|---|---|---|")
	for _, c := range []contender{{"Default", server + " {url}"}, {"--compact", server + " --compact {url}"}} {
		p, err := c.start(ctx, databaseURL)
		if err != nil {
			return err
		}
		defer p.stop()
		fmt.Printf("| %s |", c.name)
		for _, request := range []struct{ method, params string }{
			{"tools/list", "{}"}, {"tools/call", readCall(p.tool, rowsSQL(20))}, {"tools/call", readCall(p.tool, rowsSQL(1000))},
		} {
			line, err := p.ask(request.method, request.params)
			if err != nil {
				return err
			}
			fmt.Printf(" %d |", len(line))
		}
		fmt.Println()
	}
	return nil
}

func scale(ctx context.Context, server, databaseURL string, rounds int) error {
	p, err := contender{"kwdb-mcp-server", server + " --max-rows 10000 --max-result-bytes 4000000 {url}"}.start(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer p.stop()
	if err := interleave([]*process{p}, []size{{1000, 20}, {10000, 4}}, rounds); err != nil {
		return err
	}
	small, large := medianMS(p.times[1000]), medianMS(p.times[10000])
	fmt.Printf("\n1,000 rows take %.2f ms and 10,000 take %.2f ms: %.1f times as long.\n", small, large, large/small)
	return nil
}
