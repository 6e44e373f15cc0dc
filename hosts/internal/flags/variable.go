package flags

import (
	"os"
	"strings"

	"github.com/urfave/cli/v3"
)

// unfilledSetting begins what an MCPB host, such as Claude Desktop, passes for a setting that has no value.
const unfilledSetting = "${user_config."

// Variable is the environment variable that also sets a flag, as a source of its value.
type Variable struct {
	cli.ValueSource
	name       string
	keepsBlank bool
}

// Variable is the flag's name in capitals, after KWDB_MCP_.
func (d Definition) Variable() Variable {
	name := "KWDB_MCP_" + strings.ToUpper(strings.ReplaceAll(d.Name, "-", "_"))
	return Variable{ValueSource: cli.EnvVar(name), name: name, keepsBlank: d.turnsOnAuthentication}
}

// Lookup takes a blank variable as unset: that is how Compose and clients' forms pass what nobody filled in.
func (v Variable) Lookup() (value string, isSet bool) {
	value, isSet = v.ValueSource.Lookup()
	if isBlank(value) {
		return "", isSet && v.keepsBlank
	}
	return value, isSet
}

// IsFromEnv and Key put the variable in the help.
func (Variable) IsFromEnv() bool { return true }
func (v Variable) Key() string   { return v.name }

func isBlank(value string) bool {
	return strings.TrimSpace(value) == "" || strings.HasPrefix(value, unfilledSetting)
}

func databaseFromEnvironment() string {
	if uri := os.Getenv(DatabaseVariable); !isBlank(uri) {
		return uri
	}
	return ""
}
