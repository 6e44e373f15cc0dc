package mcpserver_test

import (
	"archive/zip"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// fleetTable is readings of some devices, at the same times. A value is "" where it is missing.
type fleetTable struct {
	t       *testing.T
	zone    *time.Location
	devices []string
	// times are the ends of their intervals, over whole local days.
	times  []time.Time
	step   time.Duration
	values [][]string
	// missing is how the files spell a missing value.
	missing, delimiter string
	newestFirst        bool
}

// newFleetTable starts odd seeds on the day on which Berlin's clocks go back.
func newFleetTable(t *testing.T, seed uint64) fleetTable {
	random := rand.New(rand.NewPCG(seed, 22))
	zone, err := time.LoadLocation("Europe/Berlin")
	mcptest.Must(t, err)
	f := fleetTable{
		t: t, zone: zone, step: []time.Duration{15 * time.Minute, 30 * time.Minute, time.Hour}[random.IntN(3)], newestFirst: random.IntN(3) == 0,
		devices: []string{"M-1", "007", "north", "电表2"}[:2+random.IntN(3)],
		missing: []string{"", "-9999", "?", "unavailable", `\N`}[random.IntN(5)], delimiter: []string{",", ";", "\t", "|"}[random.IntN(4)],
	}
	start, days := time.Date(2026, 4, 1+random.IntN(190), 0, 0, 0, 0, zone), 1+random.IntN(3)
	if seed%2 == 1 {
		start, days = time.Date(2026, 10, 25, 0, 0, 0, 0, zone), 1
	}
	for at := start.Add(f.step); !at.After(start.AddDate(0, 0, days)); at = at.Add(f.step) {
		values := make([]string, len(f.devices))
		for i := range values {
			if random.IntN(12) > 0 {
				values[i] = fmt.Sprintf("%d.%d5", random.IntN(2000)-100, random.IntN(10))
			}
		}
		f.times, f.values = append(f.times, at), append(f.values, values)
	}
	return f
}

func (f fleetTable) cell(at, device int) string {
	if f.values[at][device] == "" {
		return f.missing
	}
	return f.values[at][device]
}

// long has a row for each reading of one device, or of all for -1.
func (f fleetTable) long(only int, row func(at time.Time, device, value string) []string) (rows [][]string) {
	for i, at := range f.times {
		for d, device := range f.devices {
			if only < 0 || d == only {
				rows = append(rows, row(at, device, f.cell(i, d)))
			}
		}
	}
	if f.newestFirst {
		slices.Reverse(rows)
	}
	return rows
}

// csv takes the lines above the rows with commas between their cells.
func (f fleetTable) csv(above string, rows [][]string) string {
	text := strings.ReplaceAll(above, ",", f.delimiter)
	for _, row := range rows {
		text += strings.Join(row, f.delimiter) + "\n"
	}
	return text
}

func (f fleetTable) filePerDevice(extension string) map[string]string {
	files := map[string]string{}
	for d, device := range f.devices {
		files[device+extension] = f.csv("ts,kw\n", f.long(d, func(at time.Time, _, value string) []string { return []string{at.Format(time.DateTime), value} }))
	}
	return files
}

// dayAndClock writes midnight as 24:00 of the day before.
func dayAndClock(at time.Time) (day, clock string) {
	if clock = at.Format("15:04"); clock == "00:00" {
		return at.Add(-time.Hour).Format(time.DateOnly), "24:00"
	}
	return at.Format(time.DateOnly), clock
}

// rowPerDay is a utility's sheet, with its headings first.
func (f fleetTable) rowPerDay(midnight string) [][]string {
	rows := [][]string{{"dev", "Date"}}
	for d, device := range f.devices {
		var latestDay string
		for i, at := range f.times {
			day, clock := dayAndClock(at)
			if day != latestDay {
				rows, latestDay = append(rows, []string{device, day}), day
			}
			if len(rows) == 2 {
				rows[0] = append(rows[0], strings.Replace(clock, "24:00", midnight, 1))
			}
			rows[len(rows)-1] = append(rows[len(rows)-1], f.cell(i, d))
		}
	}
	return rows
}

func gzipped(t *testing.T, content string) string {
	var packed strings.Builder
	out := gzip.NewWriter(&packed)
	_, err := io.WriteString(out, content)
	mcptest.Must(t, err)
	mcptest.Must(t, out.Close())
	return packed.String()
}

func zipOf(t *testing.T, files map[string]string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		member, err := archive.Create(name)
		mcptest.Must(t, err)
		_, err = io.WriteString(member, files[name])
		mcptest.Must(t, err)
	}
	mcptest.Must(t, archive.Close())
	return packed.String()
}

// workbookOf stores the headings from the third on as a spreadsheet's times of day, and the values under them as numbers.
func workbookOf(t *testing.T, rows [][]string) string {
	book := excelize.NewFile()
	for r, row := range rows {
		cells := make([]any, len(row))
		for i, text := range row {
			var hour, minute float64
			cells[i] = text
			if _, err := fmt.Sscanf(text, "%f:%f", &hour, &minute); err == nil {
				cells[i] = (hour + minute/60) / 24
			} else if number, err := strconv.ParseFloat(text, 64); err == nil && i >= 2 {
				cells[i] = number
			}
		}
		mcptest.Must(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", r+1), &cells))
	}
	clock, err := book.NewStyle(&excelize.Style{NumFmt: 20})
	mcptest.Must(t, err)
	mcptest.Must(t, book.SetCellStyle("Sheet1", "C1", "DZ1", clock))
	saved, err := book.WriteToBuffer()
	mcptest.Must(t, err)
	return saved.String()
}

// fileLayout is one way to save a fleetTable.
type fileLayout struct {
	name  string
	files map[string]string
	// arguments load it into a table (ts, kw, dev). Without a table it needs none, unless it is wide by device.
	arguments string
}

func (f fleetTable) layouts() []fileLayout {
	one := func(content string) map[string]string { return map[string]string{"r.csv": content} }
	timed := func(above, layout string, zone *time.Location) string {
		return f.csv(above, f.long(-1, func(at time.Time, device, value string) []string {
			return append(strings.Split(at.In(zone).Format(layout), ","), value, device)
		}))
	}
	plain := timed("ts,kw,dev\n", time.DateTime, f.zone)
	byDevice := [][]string{append([]string{"ts"}, f.devices...)}
	for i, at := range f.times {
		byDevice = append(byDevice, []string{at.Format(time.DateTime)})
		for d := range f.devices {
			byDevice[i+1] = append(byDevice[i+1], f.cell(i, d))
		}
	}
	return []fileLayout{
		{"no header", one(timed("", time.DateTime, f.zone)), ""},
		{"no header, by position", one(timed("", time.RFC3339, f.zone)), `"columns":["#1=ts","#2=kw","#3=dev"]`},
		{"zone names", one(timed("ts,kw,dev\n", "2006-01-02 15:04 MST", f.zone)), ""},
		{"offset in the heading", one(timed("Date Time GMT-05:00,kw,dev\n", time.DateTime, time.FixedZone("", -5*3600))), ""},
		{"date and time", one(f.csv("Date,Time,dev,kw\n", f.long(-1, func(at time.Time, device, value string) []string {
			day, clock := dayAndClock(at)
			return []string{day, clock, device, value}
		}))), `"columns":["Date=ts","Time=ts"]`},
		{"year to minute", one(timed("Year,Month,Day,Hour,Minute,kw,dev\n", "2006,1,2,15,4", f.zone)), ""},
		{"day of the year", one(timed("year,doy,hhmm,kw,dev\n", "2006,002,1504", f.zone)), `"columns":["year=ts","doy=ts","hhmm=ts"]`},
		{"logger", one(timed("LOG1,Station 7,v2,table,77\nTIMESTAMP,kw,dev\nTS,kW,\n,Avg,Smp\n", time.DateTime, f.zone) + f.csv("Totals,12.5,\n", nil)), ""},
		{"gzip", map[string]string{"r.csv.gz": gzipped(f.t, plain)}, ""},
		{"a file for each device", f.filePerDevice(".csv"), `"set":["dev={file}"]`},
		{"zip", map[string]string{"r.zip": zipOf(f.t, f.filePerDevice(".dat"))}, `"set":["dev={file}"]`},
		{"a row for each day", one(f.csv("", f.rowPerDay("24:00"))), `"unpivot":"kw"`},
		{"a row for each day, up to 00:00", one(f.csv("", f.rowPerDay("00:00"))), `"unpivot":"kw"`},
		{"a workbook with a row for each day", map[string]string{"r.xlsx": workbookOf(f.t, f.rowPerDay("24:00"))}, `"unpivot":"kw"`},
		{"a column for each device", one(f.csv("", byDevice)), `"unpivot":"kw"`},
	}
}

// readings leaves out those with no value if they make no row, as an empty cell that is unpivoted does not.
func (f fleetTable) readings(withMissing bool) (readings []string) {
	for i, at := range f.times {
		for d, device := range f.devices {
			if value := f.values[i][d]; value != "" || withMissing {
				readings = append(readings, fmt.Sprint(device, " ", at.UTC().Format(time.RFC3339), " ", value))
			}
		}
	}
	return slices.Sorted(slices.Values(readings))
}

// storedReadings tells a table's three columns apart by their values, since a proposal names them itself.
func (im importing) storedReadings(table string) (readings []string) {
	var rows [][]json.RawMessage
	mcptest.Must(im.t, json.Unmarshal([]byte(im.Rows("SELECT * FROM "+table+" LIMIT 5000")), &rows))
	for _, row := range rows {
		var device, value string
		var at time.Time
		for _, cell := range row {
			text, isString := strings.CutPrefix(strings.TrimSuffix(string(cell), `"`), `"`)
			switch parsed, err := time.Parse(time.RFC3339, text); {
			case err == nil:
				at = parsed
			case isString:
				device += text
			case text != "null":
				value += text
			}
		}
		readings = append(readings, fmt.Sprint(device, " ", at.UTC().Format(time.RFC3339), " ", value))
	}
	return slices.Sorted(slices.Values(readings))
}

// checkLayouts loads each layout into the table that create makes, and into the one that is proposed for it.
func checkLayouts(t *testing.T, uri string, seeds uint64, create string) {
	dir := t.TempDir()
	url := serveImports(t, uri, dir)
	for seed := range seeds {
		f := newFleetTable(t, seed)
		for n, layout := range f.layouts() {
			t.Run(fmt.Sprintf("seed %d, %s", seed, layout.name), func(t *testing.T) {
				im, table := importing{mcptest.Connect(t, url, mcptest.ClientOptions{}), t, url, dir}, fmt.Sprintf("r%d_%d", seed, n)
				for name, content := range layout.files {
					im.save(table+"/"+name, content)
				}
				want := f.readings(f.missing != "" || !strings.Contains(layout.arguments, "unpivot"))
				check := func(table string) {
					if got := im.storedReadings(table); !slices.Equal(got, want) {
						wrong := slices.DeleteFunc(slices.Clone(got), func(r string) bool { return slices.Contains(want, r) })
						t.Errorf("%s has %d rows for %d, and among them %.150s", table, len(got), len(want), strings.Join(wrong, "; "))
					}
				}
				const zone = `"time_zone":"Europe/Berlin"`
				mcptest.Exec(t, uri, fmt.Sprintf(create, table))
				im.path(table+"/*", table, strings.Trim(fmt.Sprintf(`%s,"null_values":[%q],%s`, zone, f.missing, layout.arguments), ",")).OK()
				check(table)

				wish := []string{zone}
				if layout.name == "a column for each device" {
					wish = append(wish, layout.arguments)
				}
				im.loadAsProposed(table+"/*", table+"_new", wish...)
				check(table + "_new")
			})
		}
	}
}

func TestEveryLayoutLoadsTheSameReadings(t *testing.T) {
	checkLayouts(t, mcptest.Postgres(t, ""), 6, "CREATE TABLE %s (ts timestamptz, kw float8, dev text, PRIMARY KEY (dev, ts))")
}
