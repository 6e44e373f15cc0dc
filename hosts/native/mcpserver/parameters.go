package mcpserver

import (
	"encoding/json"
	"strings"
)

// parameters are the values of $1, $2… as wire text; nil is NULL. Numbers keep every digit.
type parameters [][]byte

func parseParameters(array []byte) (parameters, error) {
	var values []json.RawMessage
	if err := json.Unmarshal(array, &values); err != nil {
		return nil, err
	}
	params := make(parameters, len(values))
	for i, value := range values {
		var err error
		if params[i], err = wireText(value); err != nil {
			return nil, err
		}
	}
	return params, nil
}

// wireText writes a JSON array as a SQL array, and an object as JSON.
func wireText(value json.RawMessage) ([]byte, error) {
	switch value[0] {
	case 'n':
		return nil, nil
	case '"':
		var text string
		err := json.Unmarshal(value, &text)
		return []byte(text), err
	case '[':
		return arrayText(value)
	}
	return value, nil
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func arrayText(array json.RawMessage) ([]byte, error) {
	var elements []json.RawMessage
	if err := json.Unmarshal(array, &elements); err != nil {
		return nil, err
	}
	texts := make([]string, len(elements))
	for i, element := range elements {
		text, err := wireText(element)
		switch {
		case err != nil:
			return nil, err
		case text == nil:
			texts[i] = "NULL"
		case element[0] == '"' || element[0] == '{':
			texts[i] = `"` + arrayEscaper.Replace(string(text)) + `"`
		default:
			texts[i] = string(text)
		}
	}
	return []byte("{" + strings.Join(texts, ",") + "}"), nil
}
