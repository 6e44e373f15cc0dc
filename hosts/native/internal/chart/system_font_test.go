package chart

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/image/font/gofont/goregular"
)

func useSystemFont(t *testing.T, path string) (searches *int) {
	before, searches := systemFont, new(0)
	systemFont = func() string { *searches++; return path }
	t.Cleanup(func() { systemFont = before })
	return searches
}

func TestOnlyAChartThatNeedsAFontLooksForOne(t *testing.T) {
	searches := useSystemFont(t, "")
	if mustDraw(t, titled("Load (kW)", "Zürich\nΩ"), ""); *searches != 0 {
		t.Error("the built-in font has all of that")
	}
	if mustDraw(t, titled("Load (kW)", "上海"), ""); *searches != 1 {
		t.Errorf("%d searches for a Chinese legend", *searches)
	}
}

func TestFontsWithoutChineseArePassedOver(t *testing.T) {
	directory := t.TempDir()
	for name, content := range map[string][]byte{"simhei.ttf": goregular.TTF, "msyh.ttc": []byte("no font")} {
		if err := os.WriteFile(filepath.Join(directory, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if found := findChineseFont([]string{"", filepath.Join(directory, "missing"), directory}); found != "" {
		t.Errorf("found %s", found)
	}
}

func TestChineseNeedsNoFlag(t *testing.T) {
	const debianFont = "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc"
	if _, err := os.Stat(debianFont); err != nil {
		t.Skip("it needs Debian's fonts-wqy-microhei")
	}
	if picture := mustDraw(t, titled("北京 1号楼 (kW)", "上海"), ""); len(picture.Keys) > 0 {
		t.Errorf("not drawn: %v", picture.Keys)
	}
}
