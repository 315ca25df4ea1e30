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
	exact         bool
}

func (f filter) withholds() bool { return f.origin == Private && !f.allowsPrivate }

// apply filters v in place. It replaces whatever v points to by a copy, and leaves the original alone.
func (f filter) apply(v reflect.Value) {
	if v.IsZero() {
		return
	}
	if f.withholds() && !hasPublicParts(v.Type()) {
		v.SetZero()
		return
	}
	switch v.Kind() {
	case reflect.String:
		if !f.exact {
			v.SetString(redact.String(logs.Plain(v.String()), f.secrets...))
		}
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
			f.applyToField(value, strings.Split(field.Tag.Get("privacy"), ","), v)
		case field.Anonymous && value.Kind() == reflect.Struct:
			// The type is unexported, but JSON shows its exported fields.
			f.applyToFields(value)
		}
	}
}

var oneWord = regexp.MustCompile(`^[A-Za-z0-9]+$`)

// applyToField filters a field of the struct parent as its tag says.
func (f filter) applyToField(v reflect.Value, tag []string, parent reflect.Value) {
	f.exact = f.exact || slices.Contains(tag, "exact")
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
	f.apply(v)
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

// hasPublicParts reports whether anything of a private value of this type may be shown.
// It is false for plain text, for a struct with no origin and no tag, and for collections of those.
func hasPublicParts(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.String:
		return t != reflect.TypeFor[string]()
	case reflect.Uint8:
		return false // bytes may be text
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return hasPublicParts(t.Elem())
	case reflect.Map:
		return hasPublicParts(t.Key()) && hasPublicParts(t.Elem())
	case reflect.Struct:
		isMarked := func(field reflect.StructField) bool {
			return field.Type == originType || field.Tag.Get("privacy") != ""
		}
		return t == reflect.TypeFor[time.Time]() || slices.ContainsFunc(reflect.VisibleFields(t), isMarked)
	}
	return true
}
