package mcpserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/spelling"
)

// argument is one field of a tool's argument struct, tagged `arg:"name[,required]" help:"…" enum:"a,b"`.
type argument struct {
	name     string
	required bool
	field    int
	property property
}

// property is the subset of JSON Schema that every client accepts.
type property struct {
	Type        string    `json:"type"`
	Description string    `json:"description,omitempty"`
	Enum        []string  `json:"enum,omitempty"`
	Items       *property `json:"items,omitempty"`
}

func argumentsOf(structure reflect.Type) []argument {
	var arguments []argument
	for field := range structure.Fields() {
		name, required := strings.CutSuffix(field.Tag.Get("arg"), ",required")
		p := property{Description: field.Tag.Get("help")}
		if enum := field.Tag.Get("enum"); enum != "" {
			p.Enum = strings.Split(enum, ",")
		}
		switch field.Type.Kind() {
		case reflect.Bool:
			p.Type = "boolean"
		case reflect.Int, reflect.Int64, reflect.Pointer:
			p.Type = "integer"
		case reflect.Float64:
			p.Type = "number"
		case reflect.Slice:
			p.Type, p.Items = "array", &property{Type: "string"}
		default:
			p.Type = "string"
		}
		arguments = append(arguments, argument{name, required, field.Index[0], p})
	}
	return arguments
}

func inputSchema(arguments []argument) json.RawMessage {
	schema := struct {
		Type       string              `json:"type"`
		Properties map[string]property `json:"properties"`
		Required   []string            `json:"required,omitempty"`
	}{Type: "object", Properties: map[string]property{}}
	for _, a := range arguments {
		schema.Properties[a.name] = a.property
		if a.required {
			schema.Required = append(schema.Required, a.name)
		}
	}
	encoded, _ := json.Marshal(schema) // strings and slices of them cannot fail
	return encoded
}

// decodeArguments takes arguments as models send them: numbers in strings, nulls, unknown keys. Where
// strict, an unknown key that is near a real one is an error, as ignoring dryRun would run the write.
func decodeArguments(given map[string]json.RawMessage, arguments []argument, into reflect.Value, strict bool) error {
	for _, a := range arguments {
		value, ok := given[a.name]
		if !ok || string(value) == "null" {
			if a.required {
				return fmt.Errorf("the argument %q is required", a.name)
			}
		} else if err := a.decode(value, into.Field(a.field)); err != nil {
			return fmt.Errorf("the argument %q %w", a.name, err)
		}
	}
	if strict {
		return refuseNearMisses(given, arguments)
	}
	return nil
}

func refuseNearMisses(given map[string]json.RawMessage, arguments []argument) error {
	var names []string
	for _, a := range arguments {
		names = append(names, a.name)
	}
	for key := range given {
		if near := append(spelling.Nearest(key, names, 1), safeguardMeant(key)); near[0] != "" && !slices.Contains(names, key) {
			return fmt.Errorf("there is no argument %q; did you mean %q? Nothing was run", key, near[0])
		}
	}
	return nil
}

// safeguardMeant knows other words for the arguments that hold a write back.
func safeguardMeant(key string) string {
	switch key = strings.ToLower(key); {
	case strings.Contains(key, "expect"):
		return "expect_rows"
	case strings.Contains(key, "dry"), strings.Contains(key, "preview"), strings.Contains(key, "simulat"):
		return "dry_run"
	}
	return ""
}

func (a argument) decode(raw json.RawMessage, field reflect.Value) error {
	text := string(raw)
	if raw[0] == '"' {
		if err := json.Unmarshal(raw, &text); err != nil {
			return err
		}
	}
	trimmed := strings.TrimSpace(text)
	if trimmed == "" && field.Kind() != reflect.String { // a form's field left blank
		return nil
	}
	var err error
	switch target := field.Addr().Interface().(type) {
	case *string:
		return a.decodeString(raw, text, target)
	case *bool:
		*target, err = strconv.ParseBool(strings.ToLower(trimmed))
	case *float64:
		if *target, err = strconv.ParseFloat(trimmed, 64); math.IsNaN(*target) {
			err = strconv.ErrSyntax
		}
	case *int, *int64:
		var n int64
		n, err = parseInteger(trimmed)
		field.SetInt(n)
	case **int64:
		*target = new(int64)
		**target, err = parseInteger(trimmed)
	case *[]string:
		if trimmed[0] != '[' {
			*target = strings.FieldsFunc(trimmed, func(r rune) bool { return r == ',' || r == '，' })
		} else {
			err = json.Unmarshal([]byte(trimmed), target)
		}
		for i, item := range *target {
			(*target)[i] = strings.TrimSpace(item)
		}
	case *parameters:
		*target, err = parseParameters([]byte(trimmed))
	}
	if err != nil {
		return fmt.Errorf("must be of type %s", a.property.Type)
	}
	return nil
}

func (a argument) decodeString(raw json.RawMessage, text string, target *string) error {
	if raw[0] == '{' || raw[0] == '[' {
		return errors.New("must be of type string")
	}
	if choices := a.property.Enum; choices != nil {
		if text = strings.ToLower(strings.TrimSpace(text)); text != "" && !slices.Contains(choices, text) {
			return fmt.Errorf("must be one of %s", strings.Join(choices, ", "))
		}
	}
	*target = text
	return nil
}

// parseInteger also takes 10.0 and 1.7e12, which is how some clients write whole numbers.
func parseInteger(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err == nil {
		return n, nil
	}
	if f, floatErr := strconv.ParseFloat(text, 64); floatErr == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
		return int64(f), nil
	}
	return 0, err
}
