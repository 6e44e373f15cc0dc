package mcpserver

var importTools []tool
