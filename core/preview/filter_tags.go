package preview

import (
	"bytes"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

func (f *filter) readTag(tag schema.Column, c comparison, values [][]byte) (all []selection, _ error) {
	name := sqltext.QuoteName(tag.Name)
	switch c.operator {
	case "=":
		f.noteBounded(tag.Name, tag.Name)
	case "in":
		f.noteFlaw("it has a list for " + name)
	default:
		return nil, fmt.Errorf("it compares %s by %s", name, strings.ToUpper(c.operator))
	}
	if len(values) > maxSelections {
		return nil, errTooManySelections
	}
	for _, value := range values {
		if value == nil {
			continue
		}
		literal, err := f.tagLiteral(tag, value)
		if err != nil {
			return nil, err
		}
		if literal == "" {
			f.noteFlaw(fmt.Sprintf("%s, of type %s, cannot hold %.40q", name, tag.Type, value))
		} else {
			all = append(all, selection{tags: map[string]string{tag.Name: literal}})
		}
	}
	return all, nil
}

// tagLiteral is the one spelling of a value, or "" if no device can have it. KWDB's DELETE compares a
// text as bytes that are padded with NULs and cut to a fixed size, and so can take another device.
func (f *filter) tagLiteral(tag schema.Column, value []byte) (string, error) {
	text := string(value)
	switch tag.Family() {
	case sqltype.Integer:
		return f.integerLiteral(tag, text)
	case sqltype.Boolean:
		if truth, err := strconv.ParseBool(text); err == nil {
			return strconv.FormatBool(truth), nil
		}
	case sqltype.Text:
		length := len(value)
		if strings.HasPrefix(tag.ValueType().Name, "n") { // NCHAR counts characters
			length = utf8.RuneCount(value)
		}
		const defaultVarying = 64 // the width that KWDB gives a primary tag which is declared with none
		if length > tag.ValueType().Width(defaultVarying) || bytes.IndexByte(value, 0) >= 0 {
			return "", nil
		}
		return sqltext.QuoteString(text), nil
	}
	return "", fmt.Errorf("%.40q is no plain value for %s, of type %s", text, sqltext.QuoteName(tag.Name), tag.Type)
}

func (f *filter) integerLiteral(tag schema.Column, text string) (string, error) {
	whole, fraction, hasPoint := strings.Cut(text, ".")
	n, ok := new(big.Int), len(text) < 40 && strings.Trim(fraction, "0123456789") == ""
	if ok {
		_, ok = n.SetString(whole, 10)
	}
	if !ok {
		return "", fmt.Errorf("%.40q is no plain integer", text)
	}
	_, err := strconv.ParseInt(n.String(), 10, tag.ValueType().Bits)
	if fits := err == nil; !fits || strings.Trim(fraction, "0") != "" {
		return "", nil
	}
	if hasPoint || n.String() != text { // KWDB reads a parameter 010 as octal
		f.noteFlaw("it spells the integer " + n.String() + " as " + text)
	}
	return n.String(), nil
}
