package redact

import (
	"reflect"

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
