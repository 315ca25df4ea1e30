package pins

import (
	"bytes"
	"regexp"
	"strings"
)

// Masking replaces the bytes that would confuse the YAML parser, one for one,
// so that the parser's positions hold for the source.
const (
	filler   = 'x'
	inAction = 0 // marks an action's bytes until it is known what else is on their line
)

// maskNonASCII copies src with every byte that is not printable ASCII filled
// in. The parser's columns are then byte offsets, and only "\n" starts a line.
func maskNonASCII(src string) []byte {
	out := []byte(src)
	for i, c := range out {
		if ' ' <= c && c <= '~' {
			continue
		}
		isSpace := c == '\n' || c == '\t' || strings.HasPrefix(src[i:], "\r\n")
		if !isSpace {
			out[i] = filler
		}
	}
	return out
}

// maskTemplate is maskNonASCII with template actions hidden too: one that has
// its line to itself becomes blank, and one within a value becomes filler.
func (t text) maskTemplate() []byte {
	out := maskNonASCII(t.src)
	for at := 0; ; {
		next := strings.IndexByte(t.src[at:], '{')
		if next < 0 {
			break
		}
		start := at + next
		afterSpace := start == 0 || t.src[start-1] == ' ' || t.src[start-1] == '\n'
		length, closed := actionLength(t.src[start:], afterSpace)
		at = start + length
		if closed {
			t.markAction(out, byteRange{start, at})
		}
	}
	for _, l := range t.lines {
		line := out[l.start:l.end]
		if bytes.IndexByte(line, inAction) < 0 {
			continue
		}
		with := byte(filler)
		if rest := bytes.TrimLeft(line, " \t\x00"); len(rest) == 0 || rest[0] == '#' {
			with = ' '
		}
		copy(line, bytes.ReplaceAll(line, []byte{inAction}, []byte{with}))
	}
	return out
}

// printsNothingHere matches an action that adds nothing to the line that it
// ends: {{ end }}, a comment, or one whose output starts on a new line.
var printsNothingHere = regexp.MustCompile(`^\{[{%]-?\s*(end|/\*)|\bnindent\b`)

// markAction marks an action's first line as inAction, and blanks the rest of it.
func (t text) markAction(out []byte, action byteRange) {
	with := byte(inAction)
	lineEnd := max(action.end, t.lines[t.lineAt(action.end)].end)
	endsLine := strings.TrimSpace(t.src[action.end:lineEnd]) == ""
	if endsLine && printsNothingHere.MatchString(t.slice(action)) {
		with = ' '
	}
	for i := action.start; i < action.end; i++ {
		if out[i] == '\n' {
			with = ' '
		} else {
			out[i] = with
		}
	}
}

// actionLength measures the action that s starts with. If there is none, it
// returns how much of s can be passed over.
func actionLength(s string, afterSpace bool) (length int, closed bool) {
	var closer string
	switch {
	case strings.HasPrefix(s, "{{"):
		closer = "}}"
	case strings.HasPrefix(s, "{%"):
		closer = "%}"
	case strings.HasPrefix(s, "{#") && afterSpace: // not the shell's ${#list}
		closer = "#}"
	default:
		return 1, false
	}
	for i := 2; i < len(s); i++ {
		switch rest := s[i:]; {
		case strings.HasPrefix(rest, closer):
			return i + 2, true
		case closer == "#}": // nothing else counts inside Jinja's comment
		case strings.HasPrefix(rest, "{{"):
			return i, false
		case strings.HasPrefix(rest, "/*") && i <= len("{{- "):
			end := strings.Index(rest, "*/")
			if end < 0 {
				return len(s), false
			}
			i += end + 1
		case rest[0] == '`':
			i += strings.IndexByte(rest[1:], '`') + 1
		case rest[0] == '"' && s[i-1] != '\\', rest[0] == '\'' && s[i-1] == ' ':
			if end := strings.IndexAny(rest[1:], rest[:1]+"\n"); end >= 0 && rest[1+end] == rest[0] {
				i += end + 1
			}
		}
	}
	return len(s), false
}

// variable matches what a template, Flux, Kubernetes or a shell fills in later.
var variable = regexp.MustCompile(`\{\{.*?\}\}|\{%.*?%\}|\$\{[^}]*\}|\$\([^)]*\)`)

func templated(s string) bool { return strings.ContainsAny(s, "{$") && variable.MatchString(s) }

// variablesIn lists the variables in a value.
func variablesIn(s string) []string {
	if !templated(s) {
		return nil
	}
	return variable.FindAllString(s, -1)
}

// defaultValue matches the default in {{ .tag | default "1.4" }}, {{ tag | default('1.4') }} or ${TAG:-1.4}.
var defaultValue = regexp.MustCompile(`\bdefault[\s(]+["']([^"']+)["']|^\$\{\w+:?[-=]([^${}]+)\}$`)

// withDefaults replaces each variable that has a default with that default.
func withDefaults(s string) string {
	if !templated(s) {
		return s
	}
	return variable.ReplaceAllStringFunc(s, func(v string) string {
		if m := defaultValue.FindStringSubmatch(v); m != nil {
			return m[1] + m[2]
		}
		return v
	})
}
