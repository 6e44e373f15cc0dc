package mcpserver

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/parameter"
)

// parameters are the values of $1, $2… as parameter.Parse gives them; nil is NULL.
type parameters [][]byte

// parser sets a field from an argument's text. Its errors follow the argument's name.
type parser func(text string, field reflect.Value) error

type argumentType struct {
	schemaType string
	parse      parser
}

// argumentTypes are the Go types that a tool's argument may have.
var argumentTypes = map[reflect.Type]argumentType{
	reflect.TypeFor[string]():     {"string", parserOf(func(text string) (string, error) { return text, nil })},
	reflect.TypeFor[bool]():       {"boolean", parserOf(parseBoolean)},
	reflect.TypeFor[*bool]():      {"boolean", parserOf(optional(parseBoolean))},
	reflect.TypeFor[int]():        {"integer", parserOf(parseInteger)},
	reflect.TypeFor[int64]():      {"integer", parserOf(parseInteger)},
	reflect.TypeFor[*int64]():     {"integer", parserOf(optional(parseInteger))},
	reflect.TypeFor[float64]():    {"number", parserOf(parseNumber)},
	reflect.TypeFor[[]string]():   {"array", parserOf(parseList)},
	reflect.TypeFor[parameters](): {"array", parserOf(parseParameters)},
}

func parserOf[T any](parse func(string) (T, error)) parser {
	return func(text string, field reflect.Value) error {
		value, err := parse(text)
		if err == nil {
			field.Set(reflect.ValueOf(value).Convert(field.Type()))
		}
		return err
	}
}

func parseBoolean(text string) (bool, error) {
	value, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, errors.New("must be of type boolean")
	}
	return value, nil
}

// parseInteger also takes 10.0 and 1.7e12, which is how some clients write whole numbers.
func parseInteger(text string) (int64, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
		return int64(f), nil
	}
	return 0, errors.New("must be of type integer")
}

// optional is for an argument whose absence differs from its zero value.
func optional[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		value, err := parse(text)
		return &value, err
	}
}

func parseNumber(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) {
		return 0, errors.New("must be of type number")
	}
	return value, nil
}

// parseList takes a JSON array of strings, or items between commas.
func parseList(text string) (items []string, err error) {
	if text[0] != '[' {
		items = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '，' })
	} else if json.Unmarshal([]byte(text), &items) != nil {
		return nil, errors.New("must be of type array")
	}
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items, nil
}

func parseParameters(text string) (parameters, error) { return parameter.Parse([]byte(text)) }
