package tabular

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"kwdb-mcp-server/core/spelling"
)

// maxNameBytes leaves room for a number within PostgreSQL's 63.
const maxNameBytes = 58

// inASCII is for a time-series table, whose names can have no other letters. Longer words stand before their parts.
var inASCII = strings.NewReplacer(
	"设备编号", " device ", "设备", " device ", "电表", " meter ", "表号", " meter ", "户号", " account ", "传感器", " sensor ", "站点", " site ", "编号", " id ", "名称", " name ",
	"时间", " time ", "日期", " date ", "电压", " voltage ", "电流", " current ", "有功", " active ", "无功", " reactive ", "功率因数", " power factor ", "功率", " power ",
	"电量", " energy ", "电能", " energy ", "频率", " frequency ", "温度", " temperature ", "湿度", " humidity ", "压力", " pressure ", "流量", " flow ",
	"状态", " status ", "备注", " note ", "数值", " value ", "单位", " unit ",
	"ä", "ae", "ö", "oe", "ü", "ue", "ß", "ss", "é", "e", "è", "e", "ê", "e", "á", "a", "à", "a", "å", "a", "í", "i", "ó", "o", "ø", "o", "ú", "u", "ç", "c", "ñ", "n",
	"µ", "u", "²", "2", "³", "3")

// proposedName makes a column's name of a heading.
func proposedName(heading string, position int, asciiOnly bool) string {
	text, _, _ := strings.Cut(strings.ToLower(spelling.ASCIIForms(heading)), "lgr s/n") // a HOBO logger's number, which differs between files
	if asciiOnly {
		text = inASCII.Replace(text)
	}
	name := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return isNoPartOfAWord(r) || asciiOnly && r >= utf8.RuneSelf }), "_")
	switch {
	case heading == "#":
		return "number"
	case name == "":
		return fmt.Sprintf("column_%d", position+1)
	case isInList(name, "xmin xmax cmin cmax ctid tableoid rowid"): // the engines' own columns
		return name + "_value"
	}
	return strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
}

// nameSet hands out names that differ in more than case and punctuation.
type nameSet map[string]bool

func (s nameSet) unused(name string) string {
	free := name
	for n := 2; s[fold(free)]; n++ {
		free = fmt.Sprintf("%s_%d", name, n)
	}
	s[fold(free)] = true
	return free
}

const deviceWords = "id device dev sensor meter station host serial sn logger site feeder node series channel entity tag asset machine inverter turbine plant room zone customer account name location mpan nmi zaehler geraet"

// namesDevice goes by the last word, since "meter_reading" and "sensor_status" name none.
func namesDevice(name string) bool {
	words := wordsOf(inASCII.Replace(name))
	if n := len(words); n > 1 && isInList(words[n-1], "no nr number code") {
		words = words[:n-1]
	}
	if len(words) == 0 || words[0] == "time" { // as in "time_zone"
		return false
	}
	last := words[len(words)-1]
	return isInList(last, deviceWords) || isInList(strings.TrimSuffix(last, "id"), deviceWords) || isInList(strings.TrimSuffix(last, "name"), deviceWords)
}

// namesQuality reports a column that says something of a reading, and nothing of its device.
func namesQuality(name string) bool {
	return hasWord(name, "status state unit units quality flag note notes comment remark message event mode alarm")
}
