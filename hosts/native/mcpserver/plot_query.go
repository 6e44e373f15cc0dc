package mcpserver

var plotQueryTool = tool{name: "plot-query"}
