package mcpserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// argument is one field of a tool's argument struct, tagged `arg:"name[,required]" help:"…" enum:"a,b" null:"rule"`.
// A model reads every help in every conversation. So an argument whose name says enough, or which an answer or a
// refusal asks for when it is needed, has `manual:"…"` in its place, which is not sent.
type argument struct {
	name     string
	required bool
	field    int
	property property
	parse    parser
	// meaning is the argument's line in the manual.
	meaning string
	// takesText holds for a name, any other free text, and a list of them.
	takesText bool
	onNull    nullRule
}

// property is the subset of JSON Schema that every client accepts.
type property struct {
	Type        string    `json:"type"`
	Description string    `json:"description,omitempty"`
	Enum        []string  `json:"enum,omitempty"`
	Items       *property `json:"items,omitempty"`
}

// argumentsOf panics on a field that cannot be decoded. Tools are package variables, so that is at start.
func argumentsOf(structure reflect.Type) []argument {
	var arguments []argument
	for field := range structure.Fields() {
		name, required := strings.CutSuffix(field.Tag.Get("arg"), ",required")
		known, ok := argumentTypes[field.Type]
		if !ok || name == "" {
			panic(fmt.Sprintf("%s.%s needs an arg tag and one of argumentTypes; it is a %s", structure, field.Name, field.Type))
		}
		p := property{Type: known.schemaType, Description: field.Tag.Get("help")}
		if enum := field.Tag.Get("enum"); enum != "" {
			p.Enum = strings.Split(enum, ",")
		}
		if p.Type == "array" {
			p.Items = &property{Type: "string"}
		}
		arguments = append(arguments, argument{
			name: name, required: required, field: field.Index[0], property: p, parse: known.parse,
			meaning: cmp.Or(field.Tag.Get("manual"), p.Description), onNull: nullRule(field.Tag.Get("null")),
			takesText: p.Type == "string" && p.Enum == nil || field.Type == reflect.TypeFor[[]string](),
		})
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

// decodeArguments takes arguments as models send them: numbers in strings, nulls, unknown keys. For a tool
// that writes, an unknown key that is near a real one is an error, as ignoring dryRun would run the write.
func (c *call) decodeArguments(arguments []argument, into reflect.Value) error {
	for _, a := range arguments {
		value, ok := c.given[a.name]
		switch word, rule := c.nullWordIn(a), c.nullRuleOf(a); {
		case word != "" && rule == nullIsAbsent:
		case word != "" && rule == nullIsRefused:
			return fmt.Errorf("the argument %q is %s; if something is really so named, put the name in double quotes. Nothing was run", a.name, word)
		case a.name == statementArgument && c.statement != "": // it is decoded already, and may be long
			into.Field(a.field).SetString(c.statement)
		case ok && string(value) != "null":
			if err := a.decode(value, into.Field(a.field)); err != nil {
				return fmt.Errorf("the argument %q %w", a.name, err)
			}
		case a.required:
			return fmt.Errorf("the argument %q is required", a.name)
		}
	}
	if c.tool.writes {
		return refuseNearMisses(c.given, arguments)
	}
	return nil
}

func (a argument) decode(raw json.RawMessage, field reflect.Value) error {
	text := string(raw)
	if raw[0] == '"' {
		if err := json.Unmarshal(raw, &text); err != nil {
			return err
		}
	}
	if a.property.Type != "string" {
		if text = strings.TrimSpace(text); text == "" { // a form's field left blank
			return nil
		}
	} else if raw[0] == '{' || raw[0] == '[' {
		return errors.New("must be of type string")
	}
	if choices := a.property.Enum; choices != nil {
		if text = strings.ToLower(strings.TrimSpace(text)); text != "" && !slices.Contains(choices, text) {
			return fmt.Errorf("must be one of %s", strings.Join(choices, ", "))
		}
	}
	return a.parse(text, field)
}
