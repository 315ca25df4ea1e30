package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// PassPrinted reports whether the last pass printed what a quotation says, times, ids and counts aside.
// A quotation with another version, or a far longer duration, says something else. Without a pass it is false.
func PassPrinted(ctx context.Context, t *tree.Tree, quote string) (bool, error) {
	passes, err := t.Passes(ctx, 1)
	if err != nil || len(passes) == 0 {
		return false, err
	}
	files := slices.DeleteFunc(passes[0].Files, tree.File.IsArchive)
	if _, err := sortFiles(ctx, t, files); err != nil {
		return false, err
	}
	var wanted []string
	for line := range strings.Lines(quote) {
		if message := cmp.Or(strings.TrimSpace(logs.Normalise(line).Message), strings.TrimSpace(line)); message != "" {
			wanted = append(wanted, message)
		}
	}
	printed, _, err := tree.Read(ctx, t, files, func(_ tree.File, pages tree.Pages) bool { return printsAll(pages, wanted) })
	return slices.Contains(printed, true), err
}

// printsAll reports whether a file has a line like each of some messages.
func printsAll(pages tree.Pages, messages []string) bool {
	for page := range pages {
		messages = list.Where(messages, func(message string) bool { return !prints(page, message) })
		if len(messages) == 0 {
			return true
		}
	}
	return false
}

func prints(page *tree.Page, message string) bool {
	shape, stated := logs.Shape(message), figuresIn(message)
	word := tree.LongestUnmasked(strings.FieldsFunc(shape, func(r rune) bool { return r == ' ' || r == '#' }))
	if !strings.Contains(page.Unmasked, word) {
		return false
	}
	for number, unmasked := range page.UnmaskedLines() {
		if !strings.Contains(unmasked, word) {
			continue
		}
		line, _ := page.Line(number)
		// A shape with no word, as that of a source position or an id, is in nearly every line.
		isAlike := strings.Contains(line, message) || word != "" && strings.Contains(logs.Shape(line), shape)
		if !isAlike {
			continue
		}
		hasOtherVersion := slices.ContainsFunc(stated.versions, func(v string) bool { return !strings.Contains(line, v) })
		if !hasOtherVersion && !isFarLonger(stated.longest, figuresIn(line).longest) {
			return true
		}
	}
	return false
}
