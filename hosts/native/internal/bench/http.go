package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kwdb-mcp-server/hosts/native/caller"
)

const loadTime = 8 * time.Second

// load has callers read 20 rows over HTTP without pause, taking the tenants in turn.
func load(ctx context.Context, server, databaseURL string, callers, tenants int) error {
	cmd := contender{command: server + " -t http --host 127.0.0.1 --port 0"}.shell(ctx, databaseURL)
	log, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}}
	defer func() {
		client.CloseIdleConnections()
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	}()
	var listening struct{ URL string }
	if err := json.NewDecoder(log).Decode(&listening); err != nil {
		return err
	}
	var calls atomic.Int64
	var running sync.WaitGroup
	failures, began := make([]error, callers), time.Now()
	for i := range callers {
		running.Go(func() {
			for failures[i] == nil && (time.Since(began) < loadTime || calls.Load() < int64(tenants)) {
				failures[i] = readAs(ctx, client, listening.URL, databaseURL, fmt.Sprintf("tenant-%d.", calls.Add(1)%int64(tenants)))
			}
		})
	}
	running.Wait()
	if err := errors.Join(failures...); err != nil {
		return err
	}
	fmt.Printf("%d HTTP callers over %d tenant(s): %.0f calls a second, peak %.0f MiB.\n", callers, tenants,
		float64(calls.Load())/time.Since(began).Seconds(), peakMiB(strconv.Itoa(cmd.Process.Pid)))
	return nil
}

func readAs(ctx context.Context, client *http.Client, serverURL, databaseURL, tenant string) error {
	sql := strings.Replace(rowsSQL(20), "*", "*, current_setting('application_name') AS tenant", 1)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, serverURL,
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+readCall("read-query", sql)+"}"))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	separator := "?"
	if strings.Contains(databaseURL, separator) {
		separator = "&"
	}
	request.Header.Set(caller.DatabaseHeader, databaseURL+separator+"application_name="+tenant)
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err == nil && (!bytes.Contains(body, []byte("row-20.")) || !bytes.Contains(body, []byte(tenant))) {
		err = fmt.Errorf("a wrong answer for %s: %.300s", tenant, body)
	}
	return err
}
