package wasm

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/core/anomaly"
	"kwdb-mcp-server/core/forecast"
	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/wasm/dispatch"
	"kwdb-mcp-server/testdata"
)

// The interface is what docs/reference/wasm.md says and what these examples show. The Go types only follow them.
const examplesFile = "wasm/calls.jsonl"

type example struct{ Request, Response json.RawMessage }

func TestExamplesGetTheirResponses(t *testing.T) {
	updating := os.Getenv("UPDATE_DOCS") != ""
	var renewed []byte
	for i, e := range testdata.Cases[example](t, examplesFile) {
		got := sameBytes(t, e.Request)
		if !updating && !bytes.Equal(got, e.Response) {
			t.Errorf("line %d:\ngot  %s\nwant %s", i+1, got, e.Response)
		}
		renewed = fmt.Appendf(renewed, `{"request":%s,"response":%s}`+"\n", e.Request, got)
	}
	if updating {
		if err := os.WriteFile("../../testdata/"+examplesFile, renewed, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// page holds the type of each field, by the heading of its list. An object's type is such a heading.
type page map[string]map[string]string

var (
	fieldRow = regexp.MustCompile("(?m)^- (`.*?`) \\((.*?)\\)(: |$)")
	link     = regexp.MustCompile(`\[(.*)\]\(.*\)`)
)

func readPage(t *testing.T) page {
	t.Helper()
	text, err := os.ReadFile("../../docs/reference/wasm.md")
	if err != nil {
		t.Fatal(err)
	}
	p := page{}
	var fields map[string]string
	for line := range strings.Lines(string(text)) {
		if heading, ok := strings.CutPrefix(strings.TrimSpace(line), "#### "); ok {
			fields = map[string]string{}
			p[heading] = fields
		} else if row := fieldRow.FindStringSubmatch(line); row != nil {
			for name := range strings.SplitSeq(strings.ReplaceAll(row[1], "`", ""), ", ") {
				fields[name] = link.ReplaceAllString(row[2], "$1")
			}
		}
	}
	return p
}

func resultOf(operation string) string {
	if operation == "hint" {
		return "string"
	}
	return operation + " result"
}

func TestThePageAndTheExamplesHaveTheSameFields(t *testing.T) {
	p, unseen := readPage(t), readPage(t)
	for _, e := range testdata.Cases[example](t, examplesFile) {
		response := decode[map[string]any](t, e.Response)
		for operation, request := range decode[map[string]any](t, e.Request) {
			if response["error"] == nil {
				p.checkValue(t, operation, request, operation+" request", unseen)
				p.checkValue(t, operation, response["result"], resultOf(operation), unseen)
			}
		}
	}
	for heading, fields := range unseen {
		if len(fields) > 0 {
			t.Errorf("no example of %s has %v", heading, fields)
		}
	}
}

// checkValue holds decoded JSON to its type on the page, and takes the fields that it meets out of unseen.
func (p page) checkValue(t *testing.T, path string, value any, want string, unseen page) {
	t.Helper()
	if value == nil || want == "any" {
		return
	}
	var fits bool
	switch value := value.(type) {
	case string:
		fits = want == "string"
	case bool:
		fits = want == "boolean"
	case float64:
		fits = want == "number" || want == "integer" && value == float64(int64(value))
	case []any:
		var item string
		item, fits = strings.CutPrefix(want, "list of ")
		for _, v := range value {
			p.checkValue(t, path, v, item, unseen)
		}
	case map[string]any:
		item, isMap := strings.CutPrefix(want, "map of ")
		fits = isMap || p[want] != nil
		for name, v := range value {
			if !isMap {
				item = p[want][name]
				delete(unseen[want], name)
			}
			p.checkValue(t, path+"."+name, v, item, unseen)
		}
	}
	if !fits {
		t.Errorf("%s is %.100v, and its type on the page is %q", path, value, want)
	}
}

// A field that no example happens to fill would otherwise join the interface unseen.
func TestTheCodeHasNoFieldThatThePageLacks(t *testing.T) {
	p := readPage(t)
	// Only the server fills these: they need a table, a zone's name or a budget, which the operation is not given.
	for heading, names := range map[string]string{"find_anomalies result": "table since until time_zone devices_before devices_left resume silent_devices null_only_devices", "Check": "readings_omitted",
		"Counter event": "device"} {
		for name := range strings.FieldsSeq(names) {
			p[heading][name] = "any"
		}
	}
	p["forecast result"]["partial_sums"] = "list of Forecast"
	for operation := range reflect.TypeFor[dispatch.Request]().Fields() {
		p.checkType(t, operation.Type, jsonName(operation)+" request")
	}
	// shape_result writes its JSON without a type.
	for operation, result := range map[string]any{
		"summarize_series": dispatch.Summary{},
		"classify":         sqltext.Report{}, "vet": dispatch.Vetted{}, "plan_metrics": dispatch.MetricsPlan{}, "plan_health": dispatch.HealthPlan{},
		"judge_health": metrics.Health{}, "review_plan": advice.PlanReport{}, "find_anomalies": anomaly.Report{},
		"forecast": forecast.Report{},
	} {
		p.checkType(t, reflect.TypeOf(result), resultOf(operation))
	}
}

func (p page) checkType(t *testing.T, of reflect.Type, heading string) {
	t.Helper()
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice || of.Kind() == reflect.Map {
		of, heading = of.Elem(), strings.TrimPrefix(strings.TrimPrefix(heading, "list of "), "map of ")
	}
	writesItself := of.Implements(reflect.TypeFor[json.Marshaler]()) || of.Implements(reflect.TypeFor[encoding.TextMarshaler]())
	if of.Kind() != reflect.Struct || writesItself || heading == "any" {
		return
	}
	for _, field := range reflect.VisibleFields(of) {
		name := jsonName(field)
		if field.Anonymous || !field.IsExported() || name == "-" {
			continue
		}
		if fieldType, ok := p[heading][name]; ok {
			p.checkType(t, field.Type, fieldType)
		} else {
			t.Errorf("%s has the field %s, which %q on the page lacks", of, name, heading)
		}
	}
}

func jsonName(field reflect.StructField) string {
	if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
		return name
	}
	return strings.ToLower(field.Name)
}
