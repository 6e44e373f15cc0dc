// Package hosts_test holds the layout that docs/architecture.md describes.
package hosts_test

import (
	"go/build"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module        = "kwdb-mcp-server/"
	native        = "hosts/native/"
	serverCommand = native + "cmd/kwdb-mcp-server"
	pageFiles     = "hosts/ws/page"
)

type layer struct {
	name string
	// packages are directories. One that ends in "/..." stands for those beneath it too.
	packages []string
}

// layers go from the inside out. A package may import its own layer and those before it.
var layers = []layer{
	{"core", []string{"core/..."}},
	{"embedded files", []string{"prompts", pageFiles}},
	{"wasm host", []string{"hosts/wasm", "hosts/wasm/dispatch", "hosts/wasm/guest"}},
	{"context", under(native, "caller")},
	{"backends", append(under(native+"internal/", "egress", "database", "admin", "catalog"), "hosts/internal/userdir")},
	{"around every call", under(native, "internal/admission", "history")},
	{"work of tools", under(native+"internal/", "write", "undo", "load", "importer", "export", "chart", "backup", "diagnose", "series")},
	{"tools", under(native, "mcpserver")},
	{"protocol", under(native, "transport", "remote")},
	{"setup", under("hosts/", "internal/flags", "internal/clientconfig", "native/internal/doctor", "native/demo")},
	{"server command", []string{serverCommand}},
	{"console", []string{"hosts/ws", "hosts/ws/cmd/kwdb-mcp-console"}},
	{"benchmark", under(native, "internal/bench/...")},
	{"tests", append(under(native+"internal/", "e2e", "manual", "oracle", "properties"),
		"testdata", "hosts", "hosts/internal/testkit/...", "hosts/wasm/wasmtest", "hosts/wasm/testdata/probe", "hosts/ws/e2e")},
}

func under(parent string, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, parent+name)
	}
	return paths
}

func isWithin(path, root string) bool { return path == root || strings.HasPrefix(path, root+"/") }

func matches(pattern, path string) bool {
	root, isTree := strings.CutSuffix(pattern, "/...")
	return path == root || isTree && isWithin(path, root)
}

// layerOf is a position in layers, or -1.
func layerOf(path string) int {
	return slices.IndexFunc(layers, func(l layer) bool {
		return slices.ContainsFunc(l.packages, func(pattern string) bool { return matches(pattern, path) })
	})
}

// readImports gives what each package imports outside its tests, under any build tag. The module's own are given as directories.
func readImports(t *testing.T) map[string][]string {
	t.Helper()
	everyFile := build.Default
	everyFile.UseAllFiles = true
	imports := map[string][]string{}
	err := filepath.WalkDir("..", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == ".." {
			return err
		}
		if entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if sources, err := filepath.Glob(filepath.Join(dir, "*.go")); len(sources) == 0 {
			return err
		}
		found, err := everyFile.ImportDir(dir, 0)
		for i, imported := range found.Imports {
			found.Imports[i] = strings.TrimPrefix(imported, module)
		}
		imports[strings.TrimPrefix(filepath.ToSlash(dir), "../")] = found.Imports
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

func TestEveryPackageIsInALayerAndImportsInward(t *testing.T) {
	imports := readImports(t)
	for path, imported := range imports {
		own := layerOf(path)
		if own < 0 {
			t.Errorf("%s is in no layer: add it here and to docs/architecture.md", path)
			continue
		}
		for _, other := range imported {
			if outer := layerOf(other); outer > own {
				t.Errorf("%s (%s) imports %s (%s), which is further out", path, layers[own].name, other, layers[outer].name)
			}
		}
	}
	paths := slices.Collect(maps.Keys(imports))
	for _, l := range layers {
		for _, pattern := range l.packages {
			if !slices.ContainsFunc(paths, func(path string) bool { return matches(pattern, path) }) {
				t.Errorf("the layer %q lists %s, which does not exist", l.name, pattern)
			}
		}
	}
	if slices.Contains(imports[native+"transport"], native+"mcpserver") {
		t.Error("transport imports mcpserver: only a command joins the two")
	}
}

func TestTheServerLinksNeitherWazeroNorTheConsole(t *testing.T) {
	imports := readImports(t)
	linked := []string{serverCommand}
	for i := 0; i < len(linked); i++ {
		for _, other := range imports[linked[i]] {
			if isWithin(other, "github.com/tetratelabs/wazero") || isWithin(other, "hosts/wasm") || isWithin(other, "hosts/ws") && other != pageFiles {
				t.Errorf("the server links %s, through %s", other, linked[i])
			} else if !slices.Contains(linked, other) {
				linked = append(linked, other)
			}
		}
	}
	if !slices.Contains(linked, pageFiles) {
		t.Errorf("the chart viewer's files are not among what the server links: %v", linked)
	}
}

func TestANativePackageIsInternalUnlessAnotherHostImportsIt(t *testing.T) {
	imports := readImports(t)
	needed := []string{serverCommand}
	for path, imported := range imports {
		if isWithin(path, "hosts/ws") || isWithin(path, "hosts/wasm") {
			needed = append(needed, imported...)
		}
	}
	for path := range imports {
		if strings.HasPrefix(path, native) && !isWithin(path, native+"internal") && !slices.Contains(needed, path) {
			t.Errorf("no other host imports %s: move it into %sinternal", path, native)
		}
	}
}
