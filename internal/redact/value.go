package redact

import (
	"reflect"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// Value makes every string in *v plain text with its secrets masked, however deep
// it lies in exported fields, slices and pointers. A field added later is thus
// safe without anyone remembering it.
func Value[T any](v *T, known ...string) { walk(reflect.ValueOf(v), known) }

func walk(v reflect.Value, known []string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(String(logs.Plain(v.String()), known...))
	case reflect.Pointer:
		walk(v.Elem(), known)
	case reflect.Slice:
		if lines, ok := reflect.TypeAssert[[]string](v); ok {
			maskLines(lines, known)
			return
		}
		for i := range v.Len() {
			walk(v.Index(i), known)
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				walk(field, known)
			}
		}
	}
}

// maskLines masks a list as one text, since it may be the lines around an error, with
// a name on one and its value on the next.
func maskLines(lines []string, known []string) {
	for i, line := range lines {
		lines[i] = logs.Plain(line)
	}
	masked := strings.Split(String(strings.Join(lines, "\n"), known...), "\n")
	for i, line := range lines {
		n := strings.Count(line, "\n") + 1
		lines[i] = strings.Join(masked[:n], "\n")
		masked = masked[n:]
	}
}
