package importer

import (
	"math"
	"regexp"
	"strings"
)

// numberFormat is what a cell's style says of its number.
type numberFormat struct {
	showsDate, showsTime, isDuration bool
	digits                           uint8
}

// formatDecoration is the part of a format's code that shows nothing of the number: literals, colours and locales.
var formatDecoration = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general`)

func formatOf(code string) numberFormat {
	code = formatDecoration.ReplaceAllString(strings.ToLower(code), "")
	format := numberFormat{showsTime: strings.ContainsAny(code, "hs"), isDuration: strings.Contains(code, "[")}
	format.showsDate = strings.ContainsAny(code, "yd") || strings.Contains(code, "m") && !format.showsTime
	if strings.Trim(code, "0") == "" {
		format.digits = uint8(min(len(code), math.MaxUint8))
	}
	return format
}

// builtInFormat knows the formats that have a number and no code, the East Asian ones too.
func builtInFormat(id int) numberFormat {
	within := func(first, last int) bool { return id >= first && id <= last }
	return numberFormat{
		showsDate:  within(14, 17) || id == 22 || within(27, 31) || id == 36 || within(50, 54) || within(57, 58),
		showsTime:  within(18, 22) || within(32, 35) || within(45, 47) || within(55, 56),
		isDuration: id == 46,
	}
}

func (w *workbook) readFormats(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	if err := w.decode(part, &styles); err != nil {
		return err
	}
	custom := map[int]numberFormat{}
	for _, f := range styles.Custom {
		custom[f.ID] = formatOf(f.Code)
	}
	for _, style := range styles.Cells {
		found, isCustom := custom[style.ID]
		if !isCustom {
			found = builtInFormat(style.ID)
		}
		w.formats = append(w.formats, found)
	}
	return nil
}
