package chart

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/image/font/sfnt"

	"kwdb-mcp-server/core/plot"
)

// chineseSample has simplified forms, which a font for Japanese alone lacks.
const chineseSample = "中电压"

// preferredFonts begin the file names of the usual sans-serif fonts for Chinese. The last fits any other font.
var preferredFonts = []string{"notosanssc-regular", "notosanscjksc-regular", "notosanscjk-regular", "sourcehansans", "msyh.", "pingfang",
	"hiragino sans gb", "stheiti", "wqy-", "simhei", "droidsansfallback", ""}

// systemFont is the path of the machine's font for Chinese, or empty. The first chart that needs it looks for it.
var systemFont = sync.OnceValue(func() string { return findChineseFont(fontDirectories()) })

func fontDirectories() []string {
	home, _ := os.UserHomeDir()
	inHome := func(path string) string {
		if home == "" {
			return ""
		}
		return filepath.Join(home, path)
	}
	switch runtime.GOOS {
	case "windows":
		return []string{filepath.Join(os.Getenv("SystemRoot"), "Fonts"), inHome("AppData/Local/Microsoft/Windows/Fonts")}
	case "darwin":
		return []string{"/System/Library/Fonts", "/Library/Fonts", inHome("Library/Fonts")}
	}
	return []string{"/usr/share/fonts", "/usr/local/share/fonts", inHome(".local/share/fonts"), inHome(".fonts")}
}

func findChineseFont(directories []string) string {
	var paths []string
	for _, directory := range directories {
		// A directory that is missing or closed has no fonts for us.
		_ = fs.WalkDir(os.DirFS(directory), ".", func(path string, _ fs.DirEntry, _ error) error {
			if slices.Contains([]string{".ttf", ".otf", ".ttc", ".otc"}, strings.ToLower(filepath.Ext(path))) {
				paths = append(paths, filepath.Join(directory, path))
			}
			return nil
		})
	}
	slices.SortStableFunc(paths, func(a, b string) int { return fontRank(a) - fontRank(b) })
	if at := slices.IndexFunc(paths, drawsChinese); at >= 0 {
		return paths[at]
	}
	return ""
}

func fontRank(path string) int {
	name := strings.ToLower(filepath.Base(path))
	return slices.IndexFunc(preferredFonts, func(start string) bool { return strings.HasPrefix(name, start) })
}

func drawsChinese(path string) bool {
	font, file, err := openFont(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return draws(font, chineseSample)
}

func draws(font *sfnt.Font, text string) bool {
	p := newPen(1, ink, nil, font)
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= ' ' && p.faceFor(r) == nil })
}

// needsAnotherFont reports whether the chart has a character that the built-in font lacks.
func needsAnotherFont(chart plot.Chart) bool {
	texts := append([]string{chart.Title, chart.X.Name}, chart.X.Labels...)
	for _, panel := range chart.Panels {
		texts = append(texts, panel.Name)
		for _, series := range panel.Series {
			texts = append(texts, series.Name)
		}
	}
	return !draws(regularFont(), strings.Join(texts, ""))
}
