package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/caller"
)

func allTools() []tool {
	return []tool{
		readQueryTool,
		writeQueryTool,
		queryMetricsTool,
		querySlowSQLTool,
		checkHealthTool,
		checkStorageTool,
		describeSchemaTool,
		searchGuidesTool,
		explainQueryTool,
		summarizeSeriesTool,
		findGapsTool,
		findAnomaliesTool,
		forecastTool,
		plotQueryTool,
		exportQueryTool,
		queryHistoryTool,
		importFileTool,
		undoWriteTool,
		backupDatabaseTool,
		restoreBackupTool,
	}
}

// setting is an option without which a tool is not offered.
type setting struct {
	flag  string
	isSet func(Options) bool
}

var exportDirSetting = setting{"--export-dir", func(o Options) bool { return o.ExportDir != "" }}

// missingFlag names a setting that the tool needs and the options lack, or nothing.
func (t tool) missingFlag(options Options) string {
	needs := t.needs
	if t.createsFile {
		needs = append(slices.Clip(needs), exportDirSetting)
	}
	for _, need := range needs {
		if !need.isSet(options) {
			return need.flag
		}
	}
	return ""
}

// whyWithheld says why a caller may neither see nor call the tool, or nothing if it may.
func (t tool) whyWithheld(options Options, who caller.Caller) string {
	switch flag := t.missingFlag(options); {
	case t.writes && options.ReadOnly:
		return t.name + " changes data, and this server is read-only (--read-only)"
	case len(options.Tools) > 0 && !t.unlisted && !slices.Contains(options.Tools, t.name):
		return t.name + " is not among the tools that this server offers (--tools)"
	case flag != "":
		return t.name + " is offered only by a server that has " + flag
	case t.writes && who.ReadOnly:
		return t.name + " changes data, and this token is read-only"
	}
	return ""
}

// checkToolsOption refuses a --tools that names a tool which does not exist, or cannot work.
func checkToolsOption(tools []tool, options Options) error {
	for _, name := range options.Tools {
		t, ok := findTool(tools, name)
		if !ok {
			return fmt.Errorf("--tools: there is no tool %q; the tools are %s", name, strings.Join(namesOf(tools), ", "))
		}
		if flag := t.missingFlag(options); flag != "" {
			return fmt.Errorf("--tools: %s needs %s", name, flag)
		}
	}
	return nil
}

func findTool(tools []tool, name string) (tool, bool) {
	if i := slices.IndexFunc(tools, func(t tool) bool { return t.name == name }); i >= 0 {
		return tools[i], true
	}
	return tool{}, false
}

func namesOf(tools []tool) (names []string) {
	for _, t := range tools {
		names = append(names, t.name)
	}
	return names
}

func (s *Server) toolsFor(who caller.Caller) []tool {
	return slices.DeleteFunc(slices.Clone(s.tools), func(t tool) bool { return t.unlisted || t.whyWithheld(s.options, who) != "" })
}

// addTools registers what a caller with every right may use.
func (s *Server) addTools() {
	for _, t := range append(s.toolsFor(caller.Caller{}), viewerTools...) {
		s.MCP.AddTool(s.definition(t), s.handler(t))
	}
	s.MCP.AddTool(mcp.NewTool(withheldToolName), s.refuseCall)
	s.MCP.GetHooks().AddBeforeCallTool(s.divertWithheld)
	s.MCP.GetHooks().AddAfterListTools(s.listForCaller)
}

func (s *Server) listForCaller(ctx context.Context, _ any, _ *mcp.ListToolsRequest, list *mcp.ListToolsResult) {
	who := caller.From(ctx)
	if who.MayStepUp { // a client gets the right to write only by calling a tool that needs it
		who.ReadOnly = false
	}
	offered := namesOf(s.toolsFor(who))
	list.Tools = slices.DeleteFunc(list.Tools, func(t mcp.Tool) bool { return !slices.Contains(offered, t.Name) })
	if showsApps(ctx) {
		list.Tools = s.withChartApp(list.Tools)
	}
}
