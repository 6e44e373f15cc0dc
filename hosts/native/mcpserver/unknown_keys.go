package mcpserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/spelling"
	"kwdb-mcp-server/core/sqltext"
)

// A notice names the first few unknown keys, each cut short.
const (
	maxNamedKeys     = 5
	maxNamedKeyBytes = 40
)

func argumentNames(arguments []argument) (names []string) {
	for _, a := range arguments {
		names = append(names, a.name)
	}
	return names
}

// unknownKeys lists, in order, the given keys that are none of the arguments.
func unknownKeys(given map[string]json.RawMessage, arguments []argument) []string {
	names := argumentNames(arguments)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(given)), func(key string) bool { return slices.Contains(names, key) })
}

// ignoredKeysNotice tells a model that guessed a name, such as start for since, that the answer is not
// the one that it asked for. It is empty if no value was ignored.
func ignoredKeysNotice(given map[string]json.RawMessage, t tool) string {
	ignored := slices.DeleteFunc(unknownKeys(given, t.arguments), func(key string) bool { return string(given[key]) == "null" })
	if len(ignored) == 0 {
		return ""
	}
	var named []string
	for _, key := range ignored[:min(len(ignored), maxNamedKeys)] {
		named = append(named, fmt.Sprintf("%q", result.Cut(sqltext.MaskSecrets(key), maxNamedKeyBytes)))
	}
	if others := len(ignored) - len(named); others > 0 {
		named = append(named, fmt.Sprintf("%d more", others))
	}
	return fmt.Sprintf("Ignored: %s. The arguments of %s are %s.", strings.Join(named, ", "), t.name, strings.Join(argumentNames(t.arguments), ", "))
}

func refuseNearMisses(given map[string]json.RawMessage, arguments []argument) error {
	for _, key := range unknownKeys(given, arguments) {
		meant := safeguardMeant(key)
		if nearest := spelling.Nearest(key, argumentNames(arguments), 1); len(nearest) > 0 {
			meant = nearest[0]
		}
		if meant != "" {
			return fmt.Errorf("there is no argument %.100q; did you mean %q? Nothing was run", key, meant)
		}
	}
	return nil
}

// safeguardMeant knows other words for the arguments that hold a write back.
func safeguardMeant(key string) string {
	switch key = strings.ToLower(key); {
	case strings.Contains(key, "expect"):
		return "expect_rows"
	case strings.Contains(key, "dry"), strings.Contains(key, "preview"), strings.Contains(key, "simulat"):
		return "dry_run"
	case strings.Contains(key, "conflict"), strings.Contains(key, "overwrit"):
		return "on_conflict"
	case key == "db", strings.HasPrefix(key, "db_"), strings.HasPrefix(key, "dbname"), strings.Contains(key, "database"):
		return "database"
	}
	return ""
}
