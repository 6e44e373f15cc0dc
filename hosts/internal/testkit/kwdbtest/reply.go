package kwdbtest

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"kwdb-mcp-server/core/result"
)

// reply is a message from the node as a recording holds it. One field is set.
type reply struct {
	Ack        string            `json:"ack,omitzero"`
	Status     map[string]string `json:"status,omitzero"`
	Parameters []uint32          `json:"parameters,omitzero"`
	Columns    []column          `json:"columns,omitzero"`
	Row        []cell            `json:"row,omitzero"`
	Done       *string           `json:"done,omitzero"`
	Error      *report           `json:"error,omitzero"`
	Notice     *report           `json:"notice,omitzero"`
	Ready      string            `json:"ready,omitzero"`
}

type column struct {
	Name      string `json:"name"`
	Type      uint32 `json:"type"`
	Size      int16  `json:"size"`
	Modifier  int32  `json:"mod"`
	Format    int16  `json:"format,omitzero"`
	Table     uint32 `json:"table,omitzero"`
	Attribute uint16 `json:"attr,omitzero"`
}

// report is pgproto3.ErrorResponse, field for field, without what tells of the node's build.
type report struct {
	Severity            string          `json:"severity,omitzero"`
	SeverityUnlocalized string          `json:"level,omitzero"`
	Code                string          `json:"code,omitzero"`
	Message             string          `json:"message,omitzero"`
	Detail              string          `json:"detail,omitzero"`
	Hint                string          `json:"hint,omitzero"`
	Position            int32           `json:"position,omitzero"`
	InternalPosition    int32           `json:"internal_position,omitzero"`
	InternalQuery       string          `json:"internal_query,omitzero"`
	Where               string          `json:"where,omitzero"`
	SchemaName          string          `json:"schema,omitzero"`
	TableName           string          `json:"table,omitzero"`
	ColumnName          string          `json:"column,omitzero"`
	DataTypeName        string          `json:"type,omitzero"`
	ConstraintName      string          `json:"constraint,omitzero"`
	File                string          `json:"-"`
	Line                int32           `json:"-"`
	Routine             string          `json:"-"`
	UnknownFields       map[byte]string `json:"-"`
}

func newReport(e pgproto3.ErrorResponse) *report {
	if e.Code == "XX000" {
		e.Detail = "" // a stack trace
	}
	return (*report)(&e)
}

// acks are the messages that have no content.
var acks = map[string]pgproto3.BackendMessage{
	"Parse": &pgproto3.ParseComplete{}, "Bind": &pgproto3.BindComplete{}, "Close": &pgproto3.CloseComplete{},
	"NoData": &pgproto3.NoData{}, "Empty": &pgproto3.EmptyQueryResponse{}, "Suspended": &pgproto3.PortalSuspended{},
}

// newReply copies message, whose memory pgproto3 reuses.
func newReply(message pgproto3.BackendMessage) (reply, error) {
	switch m := message.(type) {
	case *pgproto3.ParameterStatus:
		return reply{Status: map[string]string{m.Name: m.Value}}, nil
	case *pgproto3.ParameterDescription:
		return reply{Parameters: append([]uint32{}, m.ParameterOIDs...)}, nil
	case *pgproto3.RowDescription:
		columns := make([]column, len(m.Fields))
		for i, f := range m.Fields {
			columns[i] = column{string(f.Name), f.DataTypeOID, f.DataTypeSize, f.TypeModifier, f.Format, f.TableOID, f.TableAttributeNumber}
		}
		return reply{Columns: columns}, nil
	case *pgproto3.DataRow:
		row := make([]cell, len(m.Values))
		for i, value := range m.Values {
			row[i] = bytes.Clone(value)
		}
		return reply{Row: row}, nil
	case *pgproto3.CommandComplete:
		return reply{Done: new(string(m.CommandTag))}, nil
	case *pgproto3.ErrorResponse:
		return reply{Error: newReport(*m)}, nil
	case *pgproto3.NoticeResponse:
		return reply{Notice: newReport(pgproto3.ErrorResponse(*m))}, nil
	case *pgproto3.ReadyForQuery:
		return reply{Ready: string(m.TxStatus)}, nil
	}
	for name, ack := range acks {
		if reflect.TypeOf(ack) == reflect.TypeOf(message) {
			return reply{Ack: name}, nil
		}
	}
	return reply{}, fmt.Errorf("a %T cannot be recorded", message)
}

func (r reply) messages() []pgproto3.BackendMessage {
	var message pgproto3.BackendMessage
	switch {
	case r.Status != nil:
		var statuses []pgproto3.BackendMessage
		for _, name := range slices.Sorted(maps.Keys(r.Status)) {
			statuses = append(statuses, &pgproto3.ParameterStatus{Name: name, Value: r.Status[name]})
		}
		return statuses
	case r.Parameters != nil:
		message = &pgproto3.ParameterDescription{ParameterOIDs: r.Parameters}
	case r.Columns != nil:
		fields := make([]pgproto3.FieldDescription, len(r.Columns))
		for i, c := range r.Columns {
			fields[i] = pgproto3.FieldDescription{
				Name: []byte(c.Name), DataTypeOID: c.Type, DataTypeSize: c.Size, TypeModifier: c.Modifier,
				Format: c.Format, TableOID: c.Table, TableAttributeNumber: c.Attribute,
			}
		}
		message = &pgproto3.RowDescription{Fields: fields}
	case r.Row != nil:
		values := make([][]byte, len(r.Row))
		for i, value := range r.Row {
			values[i] = value
		}
		message = &pgproto3.DataRow{Values: values}
	case r.Done != nil:
		message = &pgproto3.CommandComplete{CommandTag: []byte(*r.Done)}
	case r.Error != nil:
		message = (*pgproto3.ErrorResponse)(r.Error)
	case r.Notice != nil:
		message = (*pgproto3.NoticeResponse)(r.Notice)
	case r.Ready != "":
		message = &pgproto3.ReadyForQuery{TxStatus: r.Ready[0]}
	default:
		message = acks[r.Ack]
	}
	return []pgproto3.BackendMessage{message}
}

// cell is a value on the wire: null, a string where it reads as text, else {"hex":…}.
type cell []byte

type binaryCell struct {
	Hex string `json:"hex"`
}

func (c cell) MarshalJSON() ([]byte, error) {
	unreadable := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	switch {
	case c == nil:
		return []byte("null"), nil
	case !utf8.Valid(c) || bytes.ContainsFunc(c, unreadable):
		return json.Marshal(binaryCell{hex.EncodeToString(c)})
	}
	return result.Marshal(string(c))
}

func (c *cell) UnmarshalJSON(data []byte) (err error) {
	switch data[0] {
	case '"':
		var text string
		err = json.Unmarshal(data, &text)
		*c = append(cell{}, text...)
	case '{':
		var binary binaryCell
		if err = json.Unmarshal(data, &binary); err == nil {
			*c, err = hex.DecodeString(binary.Hex)
		}
	}
	return err
}
