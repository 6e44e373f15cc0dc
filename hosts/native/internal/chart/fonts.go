package chart

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"
)

// The built-in fonts have Latin, Greek and Cyrillic. They are parsed at the first chart.
var regularFont, headingFont = builtIn(goregular.TTF), builtIn(gomedium.TTF)

func builtIn(data []byte) func() *sfnt.Font {
	return sync.OnceValue(func() *sfnt.Font {
		parsed, _ := sfnt.Parse(data) // every test of a picture parses both
		return parsed
	})
}

// CheckFont says why a file cannot serve as a font, if it cannot.
func CheckFont(path string) error {
	_, file, err := openFont(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// openFont takes the first font of a collection. Glyphs are read from the file as they are drawn,
// since a Chinese font is tens of megabytes.
func openFont(path string) (*sfnt.Font, *os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, fmt.Errorf("--chart-font: %w", err)
	}
	var first *sfnt.Font
	aligned, err := alignFirstFont(file)
	if err == nil {
		first, err = sfnt.ParseReaderAt(aligned)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("--chart-font must be a .ttf, .otf, .ttc or .otc file, and %s is not one that can be read: %w",
			path, errors.Join(err, file.Close()))
	}
	return first, file, nil
}
