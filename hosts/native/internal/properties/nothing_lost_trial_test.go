package properties_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

var seedCount = flag.Uint64("seeds", 1, "how many seeds, from -seed on, the NothingIsLost tests try")

// scene is a schema and the writes to try on it. All of its texts are templates of a grammar.
type scene struct {
	name   string
	schema []string
	// words are the scene's own additions to commonWords.
	words grammar
	kinds []writeKind
	// rounds is how often a seed draws the schema and then one write of each kind; 0 is defaultRounds.
	rounds int
	// isLarge leaves out the mixed scripts, which would take too long.
	isLarge bool
}

const defaultRounds = 3

type writeKind struct {
	name   string
	demand demand
	// templates are SQL, which paramsMark and a JSON array may follow. For an import they are a CSV file.
	templates []string
	// importsInto and onConflict are set for an import.
	importsInto, onConflict string
}

const paramsMark = "¦"

// demand is what the server owes a kind of write, besides losing nothing.
type demand int

const (
	mayBeRefused demand = iota
	// everyday writes must be undone at least once, so that a server which refuses everything fails.
	everyday
	// harmless writes must never need a yes.
	harmless
)

func sqlKind(name string, d demand, templates ...string) writeKind {
	return writeKind{name: name, demand: d, templates: templates}
}

func importKind(name string, d demand, table, onConflict string, files ...string) writeKind {
	return writeKind{name: name, demand: d, templates: files, importsInto: table, onConflict: onConflict}
}

// with gives the scene further statements for its schema, and further kinds of write.
func (s scene) with(schema []string, kinds ...writeKind) scene {
	s.schema, s.kinds = slices.Concat(s.schema, schema), slices.Concat(s.kinds, kinds)
	return s
}

// withScripts adds scripts that mix the scene's single statements. The harmless ones stay out, as a
// dropped index or an added column is no loss that an undo would have to mend.
func (s scene) withScripts() scene {
	if s.isLarge {
		return s
	}
	var steps []string
	for _, kind := range s.kinds {
		for _, template := range kind.templates {
			if kind.importsInto == "" && kind.demand != harmless && !strings.ContainsAny(template, ";"+paramsMark) {
				steps = append(steps, template)
			}
		}
	}
	s.words = s.words.with(grammar{"step": steps})
	return s.with(nil,
		sqlKind("script of two", mayBeRefused, "<step>; <step>", "<step>; <step>", "BEGIN; <step>; <step>; COMMIT"),
		sqlKind("longer script", mayBeRefused, "<step>; <step>; <step>", "<step>; BEGIN; <step>; COMMIT; <step>"),
		sqlKind("script that stops", mayBeRefused, "<step>; SELECT 1 / 0; <step>", "<step>; BEGIN; <step>; SELECT 1 / 0; COMMIT"))
}

func (s scene) expand(r *rand.Rand, templates ...string) string {
	return s.words.with(grammar{"statement": templates}).expand(r, "statement", 0)
}

// drawSchema leaves out the comments that a write gets, since a failure prints the schema for a person to read.
func (s scene) drawSchema(r *rand.Rand) (statements []string) {
	plain := scene{words: maps.Clone(s.words)}
	plain.words["gap"] = []string{"␣"}
	for _, template := range s.schema {
		statements = append(statements, plain.expand(r, template))
	}
	return statements
}

type outcome string

const (
	wasUndone  outcome = "undone"
	onlyAdded  outcome = "only added"
	didNothing outcome = "changed nothing"
	neededYes  outcome = "refused"
	didFail    outcome = "failed"
	wasWrong   outcome = "WRONG"
)

// lossTrial runs generated writes through a server that has no flags, for a client that cannot ask,
// and watches the database past the server.
type lossTrial struct {
	// uri is the server's database, and directURI the same for the test's own connection.
	uri, directURI string
	// empty removes all that a scene and its writes have made.
	empty    func(session)
	snapshot func(session) snapshot
}

func (l lossTrial) check(t *testing.T, scenes []scene) {
	for _, s := range scenes {
		t.Run(s.name, func(t *testing.T) {
			s.words = commonWords.with(s.words)
			run := sceneRun{lossTrial: l, scene: s.withScripts(), t: t, importDir: t.TempDir(), tally: map[string]map[outcome]int{}}
			undoDir := t.TempDir()
			url := mcptest.Serve(t, l.uri, func(o *mcpserver.Options) { o.UndoDir, o.ImportDir = undoDir, run.importDir })
			run.client, run.direct = mcptest.Connect(t, url, mcptest.ClientOptions{}), connect(t, l.directURI)
			for n := range *seedCount {
				random := rand.New(rand.NewPCG(*seed+n, 0))
				for range cmp.Or(s.rounds, defaultRounds) {
					run.tryRound(*seed+n, random)
				}
			}
			run.checkTally()
		})
	}
}

// sceneRun is the state of one scene's subtest.
type sceneRun struct {
	lossTrial
	scene     scene
	t         *testing.T
	client    *mcptest.Client
	direct    session
	importDir string
	// tally counts the outcomes by the name of the kind.
	tally map[string]map[outcome]int
}

// tryRound draws a schema and a write of each kind. What it draws does not depend on what the server does.
func (r *sceneRun) tryRound(seed uint64, random *rand.Rand) {
	schema := r.scene.drawSchema(random)
	kinds := slices.Clone(r.scene.kinds)
	random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })

	var before snapshot
	var undone []string // the writes since the schema was built, on whose undo a later fault may depend
	for _, kind := range kinds {
		if before == nil {
			before, undone = r.build(schema), nil
		}
		write := r.generate(random, kind)
		v := r.judge(before, r.client.Call(write.tool, write.arguments))
		if v.outcome == neededYes && kind.demand == harmless {
			v.outcome, v.fault = wasWrong, "it loses nothing, and was refused for want of a yes"
		}
		if r.tally[kind.name] == nil {
			r.tally[kind.name] = map[outcome]int{}
		}
		r.tally[kind.name][v.outcome]++
		switch isFirst := r.tally[kind.name][v.outcome] == 1; {
		case isFirst && v.outcome == wasWrong: // the tally counts the others
			r.t.Errorf("%s: %s\nagain with: -run '%s' -seed %d\nwrite: %s\nanswer: %.1500s\nschema:\n\t%s;\nundone since: %q",
				kind.name, v.fault, r.t.Name(), seed, write.shown, v.answers, strings.Join(schema, ";\n\t"), undone)
		case isFirst && v.outcome == didFail:
			r.t.Logf("%s failed, as in %q: %.300s", kind.name, write.shown, v.answers)
		}
		if v.outcome == wasUndone || v.outcome == onlyAdded {
			undone = append(undone, write.shown)
		}
		if !before.equals(v.left) {
			before = nil
		}
	}
}

func (r *sceneRun) build(schema []string) snapshot {
	r.empty(r.direct)
	for _, statement := range schema {
		r.direct.run(statement)
	}
	return r.snapshot(r.direct)
}

type generatedWrite struct{ tool, arguments, shown string }

func (r *sceneRun) generate(random *rand.Rand, kind writeKind) generatedWrite {
	text := r.scene.expand(random, kind.templates...)
	if kind.importsInto != "" {
		mcptest.Must(r.t, os.WriteFile(filepath.Join(r.importDir, "rows.csv"), []byte(text+"\n"), 0o600))
		arguments := fmt.Sprintf(`{"path":"rows.csv","table":%q,"on_conflict":%q}`, r.scene.expand(random, kind.importsInto), r.scene.expand(random, kind.onConflict))
		return generatedWrite{"import-file", arguments, fmt.Sprintf("import-file %s of %q", arguments, text)}
	}
	if sql, params, hasParams := strings.Cut(text, paramsMark); hasParams {
		return generatedWrite{"write-query", mcptest.SQL(sql, `"params":`+params), sql + " with the params " + params}
	}
	return generatedWrite{"write-query", mcptest.SQL(text), text}
}

type verdict struct {
	outcome outcome
	// fault says how the property was broken, and answers are the server's words.
	fault, answers string
	// left is the database after the write and its undo.
	left snapshot
}

// judge holds the property against a write that has just been answered.
func (r *sceneRun) judge(before snapshot, answer mcptest.Answer) verdict {
	v := verdict{answers: answer.Text, left: r.snapshot(r.direct)}
	loss, changed, id := before.firstLoss(v.left), !before.equals(v.left), undoIDOf(answer)
	switch {
	case loss != "" && id == "":
		v.fault = "there is no undo_id, and " + loss
	case loss != "":
		v.outcome = wasUndone
	case changed:
		v.outcome = onlyAdded
	case answer.IsError && strings.Contains(answer.Text, "confirm"):
		v.outcome = neededYes
	case answer.IsError:
		v.outcome = didFail
	default:
		v.outcome = didNothing
	}
	if id != "" {
		v.fault = r.undoTwice(id, before, &v)
	}
	if v.fault != "" {
		v.outcome = wasWrong
	}
	return v
}

func (r *sceneRun) undoTwice(id string, before snapshot, v *verdict) (fault string) {
	undo := func() mcptest.Answer {
		answer := r.client.Call("undo-write", fmt.Sprintf(`{"undo_id":%q}`, id))
		v.answers, v.left = v.answers+"\nundo: "+answer.Text, r.snapshot(r.direct)
		return answer
	}
	if answer := undo(); answer.IsError {
		return "the undo failed: " + answer.Text
	}
	if difference := before.firstDifference(v.left); difference != "" {
		return "after the undo, " + difference
	}
	once := v.left
	if undo(); !once.equals(v.left) {
		return "after a second undo, " + cmp.Or(once.firstDifference(v.left), "there is another table")
	}
	return ""
}

var undoIDInError = regexp.MustCompile(`undo_id ([0-9A-Za-z]{26})\b`)

func undoIDOf(answer mcptest.Answer) string {
	if !answer.IsError {
		return mcptest.Data[struct {
			UndoID string `json:"undo_id"`
		}](answer).UndoID
	}
	if match := undoIDInError.FindStringSubmatch(answer.Text); match != nil {
		return match[1]
	}
	return ""
}

func (r *sceneRun) checkTally() {
	var table strings.Builder
	for _, kind := range r.scene.kinds {
		counts := r.tally[kind.name]
		fmt.Fprintf(&table, "\n%-40s", kind.name)
		for _, o := range []outcome{wasUndone, onlyAdded, didNothing, neededYes, didFail, wasWrong} {
			if counts[o] > 0 {
				fmt.Fprintf(&table, "  %d %s", counts[o], o)
			}
		}
		if kind.demand == everyday && counts[wasUndone] == 0 {
			r.t.Errorf("%s is an everyday write, and was never undone: %v", kind.name, counts)
		}
	}
	r.t.Log("outcomes:" + table.String())
}
