package tree

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// A Line is a masked line of one of the tree's files.
type Line struct {
	Path   string
	Number int
	Text   string
	// URL is its web address, or that of its file. It is empty if there is none.
	URL string
}

// Locate returns the first line at which a quotation stands in a masked file.
// White space does not count, so a quotation may run over several lines.
func (t *Tree) Locate(ctx context.Context, name, quote string) (Line, error) {
	wanted := withoutSpace(quote)
	if wanted == "" {
		return Line{}, fmt.Errorf("the quotation from %s is empty", name)
	}
	// Masking keeps all else as it is, so a page without this word cannot hold the quotation.
	word := LongestUnmasked(fields(quote))
	line, _, err := ReadOne(ctx, t, name, func(f File, pages Pages) Line {
		for page := range pages {
			if !strings.Contains(page.Unmasked+page.next, word) {
				continue
			}
			if number := page.find(wanted); number > 0 {
				text, _ := page.Line(number)
				return Line{Path: f.Path, Number: number, Text: text, URL: f.link(ctx, number)}
			}
		}
		return Line{}
	})
	if err == nil && line.Number == 0 {
		err = fmt.Errorf("%s does not hold %q", Clean(name), quote)
	}
	return line, err
}

// fields splits text at white space, as which a [lineBreak] counts.
func fields(text string) []string {
	return strings.Fields(strings.ReplaceAll(text, strings.TrimSpace(lineBreak), " "))
}

func withoutSpace(text string) string { return strings.Join(fields(text), "") }

// find returns the number of the page's line in which a text without white space begins, or 0.
func (p *Page) find(wanted string) int {
	var text strings.Builder
	var ends []int
	for number := p.First; ; number++ {
		line, exists := p.Line(number)
		if !exists {
			break
		}
		text.WriteString(withoutSpace(line))
		ends = append(ends, text.Len())
	}
	at := strings.Index(text.String(), wanted)
	if at < 0 {
		return 0
	}
	i, _ := slices.BinarySearch(ends, at+1)
	return p.First + i
}

// LongestUnmasked returns the longest part of any of the texts that cannot overlap a mask. If a masked
// line holds all the texts, the unmasked one holds that part, and looking for it reveals no secret.
func LongestUnmasked(texts []string) (longest string) {
	for _, text := range texts {
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '[' || r == ']' }) {
			isInMask := strings.Contains(redact.Mask, part) //nolint:gocritic // the constant is what is searched
			if len(part) > len(longest) && !isInMask {
				longest = part
			}
		}
	}
	return longest
}

// link returns the web address of one of the file's lines, or "".
func (f File) link(ctx context.Context, number int) string {
	switch m := f.mount; {
	case m.build != nil:
		// An entry has no address, but its archive has.
		name := f.Name()
		for i, r := range name {
			if r == '/' && scan.IsArchive(name[:i]) {
				return m.build.FileLink(name[:i], 0, m.private)
			}
		}
		return m.build.FileLink(name, number, m.private)
	case m.repository == nil || m.repository.URL == "":
		return ""
	case m.path == changesPath:
		return m.repository.URL + "/commit/" + strings.TrimSuffix(f.Name(), ".diff")
	default:
		opened, _ := m.repository.open(ctx) // it has just been read
		return fmt.Sprintf("%s/blob/%s/%s#L%d", m.repository.URL, opened.commit, (&url.URL{Path: f.Name()}).EscapedPath(), number)
	}
}
