//go:build kwdb

package oracle

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

var (
	autoLimit    = mcpserver.DefaultOptions().DefaultLimit
	queryTimeout = mcpserver.DefaultOptions().QueryTimeout
)

type serverKind struct {
	zone         *time.Location
	hasAutoLimit bool
}

// startServers starts two servers for each zone: one with the default options, and one that adds no LIMIT.
func startServers(t *testing.T, uri string) map[serverKind]*mcptest.Client {
	servers := map[serverKind]*mcptest.Client{}
	for _, zone := range zones {
		zoned := mcptest.WithParameter(t, uri, "timezone", zone.String())
		servers[serverKind{zone, true}] = mcptest.Start(t, zoned)
		servers[serverKind{zone, false}] = mcptest.Start(t, zoned, func(o *mcpserver.Options) {
			o.DefaultLimit, o.MaxRows, o.MaxResultBytes = 0, mostRows, 8<<20
		})
	}
	return servers
}

// refusal is an error of the server's own, and not of KWDB's.
type refusal struct{ error }

func askServer(ctx context.Context, server *mcptest.Client, s statement) (answer, error) {
	arguments := []string{`"format":"arrays"`}
	if len(s.params) > 0 {
		arguments = append(arguments, `"params":[`+strings.Join(mapped(s.params, func(p json.RawMessage) string { return string(p) }), ",")+"]")
	}
	reply, err := server.Try(ctx, "read-query", mcptest.SQL(s.sql, arguments...))
	switch {
	case err != nil:
		return answer{}, err
	case reply.IsError && strings.Contains(reply.Text, "refused: "):
		return answer{}, refusal{errors.New(reply.Text)}
	case reply.IsError:
		return answer{}, errors.New(reply.Text)
	}
	var envelope struct {
		Data struct {
			Columns  []string
			Types    []string `json:"column_types"`
			Rows     [][]json.RawMessage
			Metadata struct {
				Query     string
				Truncated bool
			}
		}
	}
	err = json.Unmarshal([]byte(reply.Text), &envelope)
	data := envelope.Data
	return answer{
		sent: data.Metadata.Query, columns: data.Columns, types: data.Types, isTruncated: data.Metadata.Truncated,
		rows: mapped(data.Rows, func(values []json.RawMessage) []cell { return mapped(values, jsonCell) }),
	}, err
}

func jsonCell(value json.RawMessage) cell {
	c := cell{text: string(value), isNull: string(value) == "null"}
	if value[0] == '"' {
		_ = json.Unmarshal(value, &c.text) // it has been checked as part of the envelope
	}
	return c
}

// bareKWDB is connections that pass the server by, one for each zone.
type bareKWDB struct {
	uri   string
	conns map[*time.Location]*pgconn.PgConn
}

func newBareKWDB(t *testing.T, uri string) *bareKWDB {
	k := &bareKWDB{uri: mcptest.WithParameter(t, uri, "extra_float_digits", "3"), conns: map[*time.Location]*pgconn.PgConn{}}
	t.Cleanup(func() {
		for _, conn := range k.conns {
			_ = conn.Close(context.Background())
		}
	})
	return k
}

// describe prepares the unnamed statement of the zone's connection.
func (k *bareKWDB) describe(ctx context.Context, zone *time.Location, sql string) (*pgconn.StatementDescription, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if conn := k.conns[zone]; conn == nil || conn.IsClosed() {
		conn, err := pgconn.Connect(ctx, k.uri+"&timezone="+zone.String())
		if err != nil {
			return nil, err
		}
		k.conns[zone] = conn
	}
	return k.conns[zone].Prepare(ctx, "", sql, nil)
}

func (k *bareKWDB) ask(ctx context.Context, zone *time.Location, s statement) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	description, err := k.describe(ctx, zone, s.sql)
	if err != nil {
		return answer{}, err
	}
	got, formats := answer{sent: s.sql}, make([]int16, len(description.Fields))
	for i, field := range description.Fields {
		got.columns, got.types = append(got.columns, field.Name), append(got.types, result.TypeName(field.DataTypeOID))
		if field.DataTypeOID == pgtype.Float4OID { // as text it has only six decimals
			formats[i] = pgtype.BinaryFormatCode
		}
	}
	params := mapped(s.params, func(value json.RawMessage) []byte { return []byte(jsonCell(value).text) })
	rows := k.conns[zone].ExecPrepared(ctx, "", params, nil, formats)
	for rows.NextRow() {
		cells := mapped(rows.Values(), wireCell)
		for i, c := range cells {
			if i < len(formats) && formats[i] == pgtype.BinaryFormatCode && !c.isNull {
				cells[i].text = binaryFloat4Text([]byte(c.text))
			}
		}
		got.rows = append(got.rows, cells)
	}
	_, err = rows.Close()
	return got, err
}

func binaryFloat4Text(wire []byte) string {
	if len(wire) != 4 {
		return fmt.Sprintf("a FLOAT4 of the bytes %x", wire)
	}
	return strconv.FormatFloat(float64(math.Float32frombits(binary.BigEndian.Uint32(wire))), 'g', -1, 32)
}
