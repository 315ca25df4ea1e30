package privacy

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// For returns a copy of a document that may go to a place: its secrets are masked, and the
// private text that the policy does not allow there is withheld. Unexported fields are
// copied as they are, and must not be shown.
func For[T any](policy Policy, place Place, document T) T {
	f := filter{secrets: policy.Secrets, allowsPrivate: policy.Allows(Private, place), origin: Private}
	f.apply(reflect.ValueOf(&document).Elem())
	return document
}

// A filter holds what applies to the part of a document that is being copied.
type filter struct {
	secrets       []string
	allowsPrivate bool
	origin        Origin
}

func (f filter) withholds() bool { return f.origin == Private && !f.allowsPrivate }

// apply filters v in place. It replaces whatever v points to by a copy, and leaves the original alone.
func (f filter) apply(v reflect.Value) {
	if v.IsZero() {
		return
	}
	if f.withholds() && isAllText(v.Type()) {
		v.SetZero()
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(redact.String(logs.Plain(v.String()), f.secrets...))
	case reflect.Pointer:
		v.Set(f.copy(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(f.copy(v.Elem()))
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		for i := range v.Len() {
			f.apply(v.Index(i))
		}
	case reflect.Map:
		filtered := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			filtered.SetMapIndex(f.copy(key), f.copy(value))
		}
		v.Set(filtered)
	case reflect.Struct:
		f.applyToFields(v)
	}
}

func (f filter) copy(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	f.apply(copied)
	return copied
}

func (f filter) applyToFields(v reflect.Value) {
	f.origin = originOf(v, f.origin)
	for field, value := range v.Fields() {
		switch {
		case value.CanSet():
			f.applyToField(value, tagOf(field), v)
		case field.Anonymous && value.Kind() == reflect.Struct:
			// The type is unexported, but JSON shows its exported fields.
			f.applyToFields(value)
		}
	}
}

func tagOf(field reflect.StructField) []string { return strings.Split(field.Tag.Get("privacy"), ",") }

var oneWord = regexp.MustCompile(`^[A-Za-z0-9]+$`)

// applyToField filters a field of the struct parent as its tag says.
func (f filter) applyToField(v reflect.Value, tag []string, parent reflect.Value) {
	mark, neighbour, _ := strings.Cut(tag[0], "=")
	switch {
	case mark == "like":
		f.origin = originOf(parent.FieldByName(neighbour), Private)
	case !f.withholds() || v.IsZero():
	case mark == "own", mark == "word" && oneWord.MatchString(v.String()):
		f.origin = Public
	case mark == "quote":
		v.SetString(Withheld)
		f.origin = Public
	case mark == "path":
		v.SetString(publicPath(v.String()))
		f.origin = Public
	}
	if f.withholds() || !slices.Contains(tag, "exact") {
		f.apply(v)
	}
}

var originType = reflect.TypeFor[Origin]()

// originOf returns the origin that a struct states, or else the one that encloses it.
func originOf(v reflect.Value, enclosing Origin) Origin {
	for field, value := range v.Fields() {
		if field.Type == originType {
			return Origin(value.Bool())
		}
	}
	return enclosing
}

// isAllText reports whether nothing would be left of a private value of this type. Such a value is
// removed whole, so that a list does not stay as a row of blanks.
func isAllText(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.String:
		return t == reflect.TypeFor[string]()
	case reflect.Slice:
		isUnmarked := t.Elem().Kind() == reflect.Struct && !isMarked(t.Elem(), nil)
		return isUnmarked || isAllText(t.Elem()) || t.Elem().Kind() == reflect.Uint8
	case reflect.Map:
		return isAllText(t.Key()) || isAllText(t.Elem())
	case reflect.Struct:
		isOpaque := !slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
		return isOpaque && t != reflect.TypeFor[time.Time]()
	}
	return false
}

// isMarked reports whether a type has an origin or a tag, however deep. It skips the types that enclose it.
func isMarked(t reflect.Type, enclosing []reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return isMarked(t.Elem(), enclosing)
	case reflect.Struct:
		return !slices.Contains(enclosing, t) && slices.ContainsFunc(reflect.VisibleFields(t), func(field reflect.StructField) bool {
			return field.Tag.Get("privacy") != "" || isMarked(field.Type, append(enclosing, t))
		})
	}
	return t == originType
}

// Within returns the most private origin that is stated anywhere in a document's exported fields.
func Within(document any) Origin { return Origin(holdsPrivate(reflect.ValueOf(document))) }

func holdsPrivate(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Bool:
		return v.Type() == originType && v.Bool()
	case reflect.Pointer, reflect.Interface:
		return holdsPrivate(v.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, item := range v.Seq2() {
			if holdsPrivate(item) {
				return true
			}
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !slices.Contains(tagOf(field), "exact") && holdsPrivate(value) {
				return true
			}
		}
	}
	return false
}
