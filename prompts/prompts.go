// Package prompts embeds the KWDB guides and searches them.
//
// Every Markdown file in this folder is a guide, named after the file. It starts with a header:
//
//	---
//	title: Backup and restore
//	description: One line for the list of prompts.
//	arguments: database, table
//	---
//
// The arguments line is optional, and asks for the live schema to be added. In the text, a line
// "<!-- include: sheets/read.md -->" stands for that file, and "<!-- keywords: … -->" gives search more
// words for its section without showing them. Files in sheets/ are not guides.
package prompts

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.md sheets/*.md
var files embed.FS

// Guide is one prompt.
type Guide struct {
	Name, Title, Description, Text string
	// LiveSchema says that the prompt takes the optional arguments database and table.
	LiveSchema bool
}

// All returns the guides in order of name. It reads headers and joins includes; only Search builds an index.
func All() []Guide {
	all := sources(files)
	for i := range all {
		all[i].Text, _ = cutKeywords(all[i].Text)
	}
	return all
}

// Instructions returns what the server tells a client when it connects.
func Instructions() string { return strings.TrimSpace(read(files, "sheets/instructions.md")) }

// sources returns the guides of a folder with their keyword lines still in the text.
func sources(folder fs.FS) []Guide {
	names, _ := fs.Glob(folder, "*.md") // Only a malformed pattern fails.
	var all []Guide
	for _, name := range names {
		guide := Guide{Name: strings.TrimSuffix(name, ".md")}
		header, body, _ := strings.Cut(read(folder, name), "\n---\n")
		for line := range strings.Lines(header) {
			key, value, _ := strings.Cut(line, ":")
			switch value = strings.TrimSpace(value); key {
			case "title":
				guide.Title = value
			case "description":
				guide.Description = value
			case "arguments":
				guide.LiveSchema = value == "database, table"
			}
		}
		guide.Text = "# " + guide.Title + "\n" + expand(folder, body)
		all = append(all, guide)
	}
	return all
}

func expand(folder fs.FS, body string) string {
	var text strings.Builder
	text.Grow(len(body))
	for line := range strings.Lines(body) {
		if name, ok := directive(line, "include"); ok {
			line = read(folder, name)
		}
		text.WriteString(line)
	}
	return text.String()
}

func cutKeywords(source string) (text, keywords string) {
	var shown strings.Builder
	shown.Grow(len(source))
	for line := range strings.Lines(source) {
		if words, ok := directive(line, "keywords"); ok {
			keywords += " " + words
		} else {
			shown.WriteString(line)
		}
	}
	return shown.String(), keywords
}

// directive returns the value of a line of the form "<!-- name: value -->".
func directive(line, name string) (string, bool) {
	value, ok := strings.CutPrefix(line, "<!-- "+name+":")
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(value), "-->")), ok
}

// read panics on a missing file: the files are fixed at build time, and the tests read them all.
func read(folder fs.FS, name string) string {
	content, err := fs.ReadFile(folder, name)
	if err != nil {
		panic(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n") // A Windows checkout may have CRLF.
}
