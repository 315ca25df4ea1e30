// Package tools holds the five ways to read a [tree.Tree]. They are one table, [All],
// which the command line, the model and the MCP server all use.
//
// An answer is masked, plain text that fits a budget. It says what it left out, and how to get that.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// ModelBudget is how many bytes a model is given in one answer.
const ModelBudget = 8000

// Unlimited is the budget of an answer that leaves nothing out for want of room.
const Unlimited = math.MaxInt32

// Arguments are those of any tool. Each tool reads only its own [Tool.Parameters].
type Arguments struct {
	Path    string `json:"path"`
	Pattern string `json:"pattern"`
	Text    string `json:"text"`
	Context int    `json:"context"`
	From    int    `json:"from"`
	To      int    `json:"to"`
}

// A Parameter describes one field of [Arguments]. Type is a name from JSON Schema.
type Parameter struct {
	Name, Type, Description string
	Required                bool
}

// A Tool is one way to read the tree.
type Tool struct {
	Name, Description string
	Parameters        []Parameter
	// Run answers in about budget bytes at most. Its error is fit to show to whoever asked.
	Run func(ctx context.Context, t *tree.Tree, args Arguments, budget int) (string, error)
}

// All are the tools.
var All = []Tool{
	{
		Name: "ls",
		Description: "List files, with whole paths and sizes. The tree has build/ (an archive reads as a folder), pass/ (the last build that passed), " +
			"builds/JOB/ID/, dumps/, repo/ (the GitOps repository as tested), sources/OWNER/NAME/ and changes/COMMIT.diff.",
		Parameters: []Parameter{{Name: "path", Type: "string", Description: "A folder or a glob such as repo/**/*.tf. Default: the top"}},
		Run:        ls,
	},
	{
		Name:        "grep",
		Description: "Search for a regular expression, in any letter case. Gives PATH:LINE: text, with repeats folded and counted.",
		Parameters: []Parameter{
			{Name: "pattern", Type: "string", Description: "A regular expression in RE2 syntax, matched against each line", Required: true},
			{Name: "path", Type: "string", Description: "A file, folder or glob. Default: build. `changes` searches the window's diffs"},
			{Name: "context", Type: "integer", Description: "Lines to show on each side of a hit"},
		},
		Run: grep,
	},
	{
		Name:        "show",
		Description: "Show numbered lines of one file, with long runs of repeats folded. changes/COMMIT.diff is the message and diff of any commit.",
		Parameters: []Parameter{
			{Name: "path", Type: "string", Description: "The file", Required: true},
			{Name: "from", Type: "integer", Description: "The first line. A negative one counts from the end: -40 gives the last 40"},
			{Name: "to", Type: "integer", Description: "The last line. If it equals from, a long line is shown whole"},
		},
		Run: show,
	},
	{
		Name:        "compare",
		Description: "Compare the build's logs with recent passes, the failing step first: what was slow, versions and numbers that moved, new lines and missing lines.",
		Parameters:  []Parameter{{Name: "path", Type: "string", Description: "A file, folder or glob in build/. Default: the logs, up to the failing step"}},
		Run:         compare,
	},
	{
		Name:        "log",
		Description: "List the landed commits that touched a path, or added, removed or edited a line with a text, newest first. Those between the last pass and the first failure are marked.",
		Parameters: []Parameter{
			{Name: "path", Type: "string", Description: "A file, folder or glob in repo/ or sources/OWNER/NAME/. Default: repo"},
			{Name: "text", Type: "string", Description: "Exact text from one line. It is no pattern"},
		},
		Run: log,
	},
}

// Named returns the tool with a name.
func Named(name string) (Tool, error) {
	if tool := list.Find(All, func(tool Tool) bool { return tool.Name == name }); tool != nil {
		return *tool, nil
	}
	return Tool{}, fmt.Errorf("there is no tool %q; there are %s", name, prose.List(list.Map(All, func(tool Tool) string { return tool.Name })))
}

// Schema returns the JSON Schema of an object with some parameters.
func Schema(parameters []Parameter) map[string]any {
	properties := map[string]any{}
	required := []string{}
	for _, p := range parameters {
		properties[p.Name] = map[string]any{"type": p.Type, "description": p.Description}
		if p.Required {
			required = append(required, p.Name)
		}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required}
}

// Call runs the named tool with arguments in JSON.
func Call(ctx context.Context, t *tree.Tree, name string, arguments []byte, budget int) (string, error) {
	tool, err := Named(name)
	if err != nil {
		return "", err
	}
	var args Arguments
	if len(bytes.TrimSpace(arguments)) > 0 {
		if err := json.Unmarshal(arguments, &args); err != nil {
			return "", fmt.Errorf("the arguments do not fit the parameters of %s: %w", name, err)
		}
	}
	return tool.Run(ctx, t, args, budget)
}

// maxLine is about how many bytes are shown of a line.
const maxLine = 400

// notRead returns a line for each of the first few gaps.
func notRead(gaps []string) string {
	const shown = 3
	var lines []string
	for _, gap := range list.First(gaps, shown) {
		lines = append(lines, "Not read: "+fit.Excerpt(gap, 0, maxLine))
	}
	if len(gaps) > shown {
		lines = append(lines, fmt.Sprintf("Not read: %d more files", len(gaps)-shown))
	}
	return fit.Lines(lines)
}
