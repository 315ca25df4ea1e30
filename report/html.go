package report

import (
	_ "embed"
	"html/template"
	"io"
	"reflect"
	"strings"
	"sync"

	"github.com/ci-analyser/ci-analyser/internal/inert"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
)

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"kind":  func(b block) string { return reflect.TypeOf(b).Name() },
		"safe":  inert.Terminal,
		"lines": func(text string) []string { return strings.Split(strings.TrimRight(text, "\n"), "\n") },
		"join":  strings.Join,
	}).Parse(pageHTML))
})

// HTML writes the document as one page that loads nothing and runs nothing.
func (d Document) HTML(w io.Writer) error {
	return page().Execute(w, map[string]any{"Title": d.title, "Answer": d.answer, "Sections": d.sections, "Style": template.CSS(pageCSS)})
}
