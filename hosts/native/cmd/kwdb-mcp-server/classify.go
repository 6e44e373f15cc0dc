package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/core/sqltext"
)

func classifyCommand(c *config) *cli.Command {
	return &cli.Command{
		Name:      "classify",
		Usage:     `say whether SQL is a read, a write or refused on KWDB: one statement, or JSON lines {"sql":…} on stdin`,
		ArgsUsage: "[SQL]",
		// A statement may begin with a -- comment.
		SkipFlagParsing: true,
		Action: func(_ context.Context, cmd *cli.Command) error {
			out := json.NewEncoder(cmd.Root().Writer)
			out.SetEscapeHTML(false)
			switch sql := strings.Join(cmd.Args().Slice(), " "); {
			case sql == "-h" || sql == "--help":
				return cli.ShowSubcommandHelp(cmd)
			case cmd.NArg() > 0:
				return out.Encode(sqltext.NewReport(sql, sqltext.KWDB, c.Server.DefaultLimit))
			}
			return classifyLines(bufio.NewReader(cmd.Root().Reader), out, c.Server.DefaultLimit)
		},
	}
}

// classifyLines answers every line that is not blank, a bad one too, so that output and input pair up.
func classifyLines(in *bufio.Reader, out *json.Encoder, defaultLimit int) error {
	for {
		line, err := in.ReadBytes('\n')
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) > 0 {
			if err := out.Encode(classifyLine(line, defaultLimit)); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func classifyLine(line []byte, defaultLimit int) sqltext.Report {
	var input struct{ SQL *string }
	refused := sqltext.Report{Kind: sqltext.KindRefused.String(), Reason: `the line is not a JSON object with a string "sql"`}
	if !utf8.Valid(line) {
		refused.Reason = "the line is not valid UTF-8"
	} else if json.Unmarshal(line, &input) == nil && input.SQL != nil {
		return sqltext.NewReport(*input.SQL, sqltext.KWDB, defaultLimit)
	}
	return refused
}
