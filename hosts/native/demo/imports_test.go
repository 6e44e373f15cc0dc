package demo

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func goList(t *testing.T, platform string, args ...string) []string {
	t.Helper()
	goos, goarch, _ := strings.Cut(platform, "/")
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list", "-e"}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch), t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
}

func TestNoBinaryLinksTestdata(t *testing.T) {
	for _, platform := range []string{"linux/amd64", "darwin/arm64", "windows/amd64", "wasip1/wasm"} {
		binaries := goList(t, platform, "-f", `{{if eq .Name "main"}}{{.ImportPath}}{{end}}`, "kwdb-mcp-server/...")
		imports := goList(t, platform, append([]string{"-deps", "-f", "{{range .Imports}}{{$.ImportPath}} imports {{.}}\n{{end}}"}, binaries...)...)
		if !slices.Contains(imports, "kwdb-mcp-server/hosts/native/demo imports embed") {
			t.Fatalf("%s: the listing of %q does not reach this package", platform, binaries)
		}
		for _, line := range imports {
			if _, imported, _ := strings.Cut(line, " imports "); slices.Contains(strings.Split(imported, "/"), "testdata") {
				t.Errorf("%s: %s", platform, line)
			}
		}
	}
}
