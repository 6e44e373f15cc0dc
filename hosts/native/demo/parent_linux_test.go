package demo

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestServerEndsWithKilledParent(t *testing.T) {
	const parentRole = "DEMO_TEST_PARENT"
	if os.Getenv(parentRole) != "" {
		p, err := Start(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		fmt.Printf("%q\n", p.dir)
		_, _ = io.Copy(io.Discard, os.Stdin) // until killed
		return
	}

	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), parentRole+"=1")
	stdin, _ := parent.StdinPipe()
	defer stdin.Close()
	stdout, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	var dir string
	if _, err := fmt.Fscanf(stdout, "%q", &dir); err != nil {
		t.Fatalf("the parent printed no directory: %v", err)
	}
	defer os.RemoveAll(dir)
	running := func() bool {
		_, err := os.Stat(filepath.Join(dir, "data", "postmaster.pid"))
		return err == nil
	}
	if !running() {
		t.Fatal("the server is not running")
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	for deadline := time.Now().Add(stopTimeout); running(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the server outlived its parent")
		}
	}
}
