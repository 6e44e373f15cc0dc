package sqltext

import (
	"strings"

	"kwdb-mcp-server/core/internal/lists"
)

// QuoteName writes an identifier so that both engines read exactly name, with quotes only where needed.
func QuoteName(name string) string {
	if isPlainName(name) && !isReserved(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func isReserved(word string) bool { return word != "" && strings.Contains(reservedWords, " "+word+" ") }

func isPlainName(name string) bool {
	return name != "" && !isDigit(name[0]) && strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
}

// QuotePath writes a qualified name, leaving out empty parts.
func QuotePath(parts ...string) string {
	given := lists.Filter(parts, func(part string) bool { return part != "" })
	return strings.Join(lists.Map(given, QuoteName), ".")
}

// QuoteString writes a string literal. Connections must have standard_conforming_strings on.
func QuoteString(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// reservedWords cannot stand bare as a name everywhere, on one engine or the other.
const reservedWords = " " +
	"all analyse analyze and annotate_type any array as asc assign asymmetric attribute attributes authorization " +
	"between bigint binary bit boolean both case cast cast_check char character characteristics check coalesce " +
	"collate collation column comment compress concurrently constraint continue create cross current_catalog " +
	"current_date current_role current_schema current_time current_timestamp current_user cursor ddlreplay dec " +
	"decimal default deferrable delimiter_eof desc distinct do each else elsif encode end endcase endhandler " +
	"endif endloop endwhile except exists exit extract extract_duration false family fetch fill float for foreign " +
	"found freeze from full geometry grant greatest group grouping handler having if iferror ifnull ilike in " +
	"index initially inner int integer intersect interval into is iserror isnull join lateral leading least left " +
	"like limit localtime localtimestamp loop natural nchar never none not nothing notnull null nullif numeric " +
	"nvarchar offset on only or order out outer overlaps overlay placing position precision primary real " +
	"rebalance recurring references returning returns right row sample select session_user similar smallint some " +
	"sqlexception substring symmetric system_user table tablesample tag tag_only tag_table tags then time " +
	"timestamp timestamptz timetz tinyint to trailing treat trim true union unique user using values varbit " +
	"varbytes varchar variadic verbose virtual when where while window with work "
