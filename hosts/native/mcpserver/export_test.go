package mcpserver

import "slices"

// MeaningOf is an argument's line in the manual, which tools/list may shorten or leave out.
func MeaningOf(toolName, argumentName string) string {
	t, _ := findTool(allTools(), toolName)
	return t.arguments[slices.IndexFunc(t.arguments, func(a argument) bool { return a.name == argumentName })].meaning
}
