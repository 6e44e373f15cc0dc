package mcpserver

var backupTools []tool
