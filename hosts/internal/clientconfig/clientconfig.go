// Package clientconfig writes the JSON that people paste into an MCP client.
package clientconfig

import (
	"encoding/json"
	"strings"
)

// CompactAdvice goes with a configuration that is a URL, which cannot pass the flag itself.
const CompactAdvice = "Start it with --compact to answer in fewer tokens."

type entry struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

// ForURL configures a client for a running server; transport is "http" or "sse", and token may be empty.
func ForURL(transport, url, token string) string {
	e := entry{Type: transport, URL: url}
	if token != "" {
		e.Headers = map[string]string{"Authorization": "Bearer " + token}
	}
	return render(e)
}

// ForCommand configures a client that starts the server itself, over stdio.
func ForCommand(command string, args []string, env map[string]string) string {
	return render(entry{Command: command, Args: args, Env: env})
}

func render(e entry) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(map[string]map[string]entry{"mcpServers": {"kwdb": e}}) // strings cannot fail
	return text.String()
}
