package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/fixtures/fakeslack"
)

func manualPages() []string {
	pages, _ := filepath.Glob(root + "/docs/*.md")
	return append(pages, root+"/README.md", root+"/CHANGELOG.md")
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// blocks returns a document's fenced blocks in one language.
func blocks(t *testing.T, path, language string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(readPage(t, path), -1) {
		found = append(found, match[1])
	}
	return found
}

func TestEveryConfigurationInTheDocsLoads(t *testing.T) {
	t.Parallel()
	loaded := 0
	for _, page := range manualPages() {
		for _, example := range blocks(t, page, "yaml") {
			s := newShell(t)
			s.write(defaultConfig, example)
			s.ok("timeline", "-")
			loaded++
		}
	}
	if loaded < 3 {
		t.Errorf("only %d examples were found", loaded)
	}
}

func TestTheREADMEShowsRealOutput(t *testing.T) {
	t.Parallel()
	sample := blocks(t, root+"/README.md", "text")[0]
	if output := newShell(t).ok("demo", "guilty"); !strings.HasPrefix(output, sample) {
		t.Errorf("the README shows:\n%s\nbut the demo prints:\n%s", sample, output)
	}
}

var (
	markdownLink = regexp.MustCompile(`\[([^\]]*)\]\(([^)]*)\)`)
	slackLink    = regexp.MustCompile(`<http[^|>]*\|([^>]*)>`)
	formatting   = regexp.MustCompile("[*`\u2060]|###|<!--.*-->")
	dateOrID     = regexp.MustCompile(`(?:[A-Z][a-z]{2})? \d{1,2} [A-Z][a-z]{2}\b|\d{19}`)
)

// asSample returns a message as the guide shows it, without the dates and ids that differ between runs.
func asSample(message string) string {
	text := markdownLink.ReplaceAllString(message, "$1")
	text = slackLink.ReplaceAllString(text, "$1")
	text = formatting.ReplaceAllString(text, "")
	return dateOrID.ReplaceAllString(strings.Join(strings.Fields(text), " "), "_")
}

func TestTheGuideShowsARealThreadTicketAndRevert(t *testing.T) {
	t.Parallel()
	s := newSite(t, guiltyLately)
	_, slack, _ := withJiraAndSlack(t, s)
	s.configure("tickets: {tracker: github}\nslack: {channel: " + fakeslack.Channel + "}\n")
	s.write(defaultConfig, s.read(defaultConfig)+"    presubmit: on-demand\n")
	s.ok("run", "--write")

	ticket, revert := s.github.Issues()[0], s.github.Pulls()[0]
	written := []string{slack.Messages()[0].Text(), ticket.Title + "\n" + ticket.Body, revert.Title + "\n" + revert.Body}
	// The first sample is the digest, which depends on the hour.
	samples := blocks(t, root+"/docs/using.md", "text")[1:]
	for i, message := range written {
		message = strings.ReplaceAll(asSample(message), s.github.URL, "https://github.example.com")
		for part := range strings.SplitSeq(samples[i], "\n…\n") {
			holds(t, message, asSample(part))
		}
	}
}

var (
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for _, page := range manualPages() {
		for _, link := range markdownLink.FindAllStringSubmatch(readPage(t, page), -1) {
			file, anchor, _ := strings.Cut(link[2], "#")
			if strings.Contains(file, "://") {
				continue
			}
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(readPage(t, target)), anchor) {
				t.Errorf("%s: %s names no heading", page, link[2])
			}
		}
	}
}

func TestTheArchitectureNamesPathsThatExist(t *testing.T) {
	quotedPath := regexp.MustCompile("`([\\w.]+/[\\w./-]+)`")
	for _, match := range quotedPath.FindAllStringSubmatch(readPage(t, root+"/docs/architecture.md"), -1) {
		if _, err := os.Stat(filepath.Join(root, match[1])); err != nil {
			t.Error(err)
		}
	}
}
