package core_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// purePackages are the parts of the standard library that the core may import.
var purePackages = strings.Fields(`bytes cmp crypto/sha256 encoding/base64 encoding/binary encoding/csv encoding/hex
	encoding/json errors fmt hash/crc32 iter maps math math/big math/bits regexp slices sort strconv strings sync time
	unicode unicode/utf16 unicode/utf8`)

// impureNames are what fmt and time have for the terminal, the clock and the machine's time zone.
var impureNames = regexp.MustCompile(`^(fmt\.(Print|Scan)(f|ln)?|time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTicker|NewTimer|Local|LoadLocation))$`)

// impurities parses source, or the file if source is nil, whatever its build tags are.
func impurities(t *testing.T, name string, source any) (found []string) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	imported := map[string]string{}
	for _, spec := range file.Imports {
		pkg, _ := strconv.Unquote(spec.Path.Value)
		local := path.Base(pkg)
		if spec.Name != nil {
			local = spec.Name.Name
		}
		imported[local] = pkg
		if local == "." || !slices.Contains(purePackages, pkg) && !strings.HasPrefix(pkg, "kwdb-mcp-server/core/") {
			found = append(found, pkg)
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok && impureNames.MatchString(imported[x.Name]+"."+n.Sel.Name) {
				found = append(found, imported[x.Name]+"."+n.Sel.Name)
			}
		case *ast.CallExpr:
			if f, ok := n.Fun.(*ast.Ident); ok && (f.Name == "print" || f.Name == "println") {
				found = append(found, f.Name)
			}
		}
		return true
	})
	return found
}

func TestCoreIsPure(t *testing.T) {
	files := 0
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			files++
			for _, use := range impurities(t, name, nil) {
				t.Errorf("core/%s uses %s; the core does no I/O, reads no clock and imports only purePackages", name, use)
			}
		}
		return err
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}

func TestImpuritiesAreFound(t *testing.T) {
	got := impurities(t, "sample.go", `package sample
import ("fmt"; "os"; clock "time"; "github.com/jackc/pgx/v5"; "kwdb-mcp-server/hosts/wasm"; "kwdb-mcp-server/core/result")
func f() { fmt.Println(fmt.Sprint(clock.Now().Add(clock.Hour))); println() }`)
	if want := []string{"os", "github.com/jackc/pgx/v5", "kwdb-mcp-server/hosts/wasm", "fmt.Println", "time.Now", "println"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
