package importer

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Excel's own limits are 65,490 styles, and 255 characters in a format.
const (
	maxStyles      = 1 << 17
	maxFormatBytes = 1024
)

// numberFormat is what a cell's style says of its number.
type numberFormat struct {
	showsDate, showsTime, isDuration bool
	digits                           uint8
}

// formatDecoration is the part of a format's code that shows nothing of the number: literals, colours and locales.
// A bracket need not close, or the rest of the code would be searched again for each one.
var formatDecoration = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]?|\[magenta\]|general`)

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
	var formatIDs []int
	custom := map[int]numberFormat{}
	err := w.parts.walk(part, maxPartBytes, func(x *xmlPart, e element) error {
		isCustom, isStyle := e.is("numFmt") && x.isWithin("numFmts"), e.is("xf") && x.isWithin("cellXfs")
		if !isCustom && !isStyle {
			return nil
		}
		id, err := strconv.Atoi(cmp.Or(strings.TrimSpace(e.attribute("numFmtId")), "0"))
		switch code := e.attribute("formatCode"); {
		case err != nil:
			return errDamaged(err)
		case len(code) > maxFormatBytes:
			return errOverLimit("a number format takes more than %d bytes", maxFormatBytes)
		case isCustom:
			custom[id] = formatOf(code)
		default:
			formatIDs = append(formatIDs, id)
		}
		if max(len(formatIDs), len(custom)) > maxStyles {
			return errOverLimit("it has more than %d styles", maxStyles)
		}
		return nil
	})
	for _, id := range formatIDs {
		found, isCustom := custom[id]
		if !isCustom {
			found = builtInFormat(id)
		}
		w.formats = append(w.formats, found)
	}
	return err
}

// formatOfStyle takes the number of a style, or "" for the first.
func (w *workbook) formatOfStyle(style string) numberFormat {
	index, err := strconv.Atoi(cmp.Or(strings.TrimSpace(style), "0"))
	if err != nil || index < 0 || index >= len(w.formats) {
		return numberFormat{}
	}
	return w.formats[index]
}
