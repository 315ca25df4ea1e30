package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/redact"
	"github.com/ci-analyser/ci-analyser/report"
)

var formats = []string{"text", "json", "markdown", "html"}

const (
	// GitHub drops a step summary of over 1 MiB.
	maxSummary = 900_000
	// Spyglass shows a page inline if its name ends so, where its HTML lens is set up as OpenShift's is.
	artifactName = "ci-analyser-summary.html"
)

func (c *cli) checkFormat() error {
	c.format = strings.ToLower(strings.TrimSpace(c.format))
	if !slices.Contains(formats, c.format) {
		return fmt.Errorf("--output is %q, but must be one of %s", c.format, strings.Join(formats, ", "))
	}
	return nil
}

// A view is a result in two forms: data for JSON, and a document for the other formats.
type view struct {
	data     any
	document report.Document
}

// present prints a result, and adds it to the step summary. Each gets what its place may show.
func present[T any](c *cli, result T, compose func(T) view) error {
	err := c.printOnly(compose(privacy.For(c.policy, outputPlace(), result)))
	return errors.Join(err, summarise(func() report.Document { return compose(privacy.For(c.policy, privacy.Log, result)).document }))
}

// outputPlace returns where standard output and standard error go.
func outputPlace() privacy.Place {
	if strings.EqualFold(os.Getenv("CI"), "true") {
		return privacy.Log
	}
	return privacy.Terminal
}

// printOnly writes a result to standard output.
func (c *cli) printOnly(v view) error {
	text, err := c.render(v)
	if err != nil {
		return err
	}
	return c.writeOutput(text)
}

// writeOutput writes to standard output. A reader that has gone, as head does, is no error.
func (c *cli) writeOutput(text string) error {
	c.progress("")
	_, err := io.WriteString(c.stdout, redact.Known(text, c.policy.Secrets...))
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

// render returns a result in the format that --output names, with no Actions command in it.
func (c *cli) render(v view) (string, error) {
	var out strings.Builder
	switch c.format {
	case "json":
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err := encoder.Encode(v.data)
		return inert.ActionsJSON(out.String()), err
	case "markdown":
		return inert.Actions(v.document.Markdown(math.MaxInt)), nil
	case "html":
		err := v.document.HTML(&out)
		return inert.Actions(out.String()), err
	}
	if verbose() {
		v.document = v.document.Unfolded()
	}
	return v.document.Text(colourful(c.stdout)), nil
}

// summarise appends a document to the step summary of GitHub Actions, if there is one.
func summarise(compose func() report.Document) error {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("GITHUB_STEP_SUMMARY: %w", err)
	}
	_, err = io.WriteString(file, compose().Markdown(maxSummary)+"\n")
	return errors.Join(err, file.Close())
}

// leaveArtifact writes a page where Prow collects it, whole or not at all. It composes the page only under Prow.
func leaveArtifact(compose func() report.Document) error {
	dir := os.Getenv("ARTIFACTS")
	if dir == "" {
		return nil
	}
	var page bytes.Buffer
	if err := compose().HTML(&page); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("ARTIFACTS: %w", err)
	}
	path := filepath.Join(dir, artifactName)
	partial := path + ".partial"
	if err := os.WriteFile(partial, page.Bytes(), 0o644); err != nil {
		_ = os.Remove(partial)
		return fmt.Errorf("ARTIFACTS: %w", err)
	}
	return os.Rename(partial, path)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func colourful(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

// progress shows what is being done on one line of a terminal. An empty text clears it.
func (c *cli) progress(doing string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	nothingToClear := doing == "" && !c.busy
	if nothingToClear || verbose() || !isTerminal(c.stderr) {
		return
	}
	const clearLine, room = "\r\x1b[K", 78
	fmt.Fprint(c.stderr, clearLine, inert.Line(inert.Terminal(doing), room))
	c.busy = doing != ""
}

// warn tells the user something on standard error.
func (c *cli) warn(d report.Document) {
	c.progress("")
	fmt.Fprint(c.stderr, redact.Known(d.Text(colourful(c.stderr)), c.policy.Secrets...))
}

// note is warn for one paragraph, written as for [report.Say].
func (c *cli) note(format string, args ...any) { c.warn(report.Note(report.Say(format, args...))) }
