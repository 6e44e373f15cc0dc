package mcpserver

var undoTools []tool
