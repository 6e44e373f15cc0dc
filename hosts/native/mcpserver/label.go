package mcpserver

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"kwdb-mcp-server/prompts"
)

const maxLabelLength = 40

// cleanLabel checks --label, which is shown in questions to a person and so must stay one short line.
func cleanLabel(given string) (string, error) {
	label := strings.Join(strings.Fields(given), " ")
	visible := utf8.ValidString(label) && !strings.ContainsFunc(label, func(r rune) bool { return !unicode.IsPrint(r) })
	if !visible || utf8.RuneCountInString(label) > maxLabelLength {
		return "", fmt.Errorf("--label must be a word such as production: at most %d visible characters", maxLabelLength)
	}
	return label, nil
}

// title is empty without a label, so that clients show the server's name.
func (o Options) title() string {
	if o.Label == "" {
		return ""
	}
	return "KWDB (" + o.Label + ")"
}

func (o Options) instructions() string {
	if o.Label == "" {
		return prompts.Instructions()
	}
	return "The operator labels this server: " + o.Label + ". Check that it is the one meant before you write.\n\n" + prompts.Instructions()
}
