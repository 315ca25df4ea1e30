package images

import (
	"bytes"
	"regexp"
	"strings"
)

const (
	filler   = 'x'
	inAction = 0 // marks an action's bytes until its line is settled
)

// plain copies src with every byte that is not printable ASCII filled in. The
// parser's columns are then byte offsets, and only "\n" starts a line.
func plain(src string) []byte {
	out := []byte(src)
	for i, c := range out {
		if c > '~' || c < ' ' && c != '\n' && c != '\t' && !strings.HasPrefix(src[i:], "\r\n") {
			out[i] = filler
		}
	}
	return out
}

// silent matches an action that adds nothing to the line that it ends.
var silent = regexp.MustCompile(`^\{[{%]-?\s*(end|/\*)|\bnindent\b`)

// masked is plain with template actions hidden too: one that has its line to
// itself becomes blank, and one within a value becomes filler.
func (t text) masked() []byte {
	out := plain(t.src)
	for at := 0; ; {
		next := strings.IndexByte(t.src[at:], '{')
		if next < 0 {
			break
		}
		start := at + next
		length, closed := actionLength(t.src[start:], start == 0 || strings.ContainsRune(" \n", rune(t.src[start-1])))
		at = start + length
		if closed {
			t.hide(out, span{start, at})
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

func (t text) hide(out []byte, action span) {
	with := byte(inAction)
	end := max(action.end, t.lines[t.lineAt(action.end)].end)
	if strings.TrimSpace(t.src[action.end:end]) == "" && silent.MatchString(t.slice(action)) {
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
		case closer == "#}":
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
		case rest[0] == '"' && s[i-1] != '\\':
			if end := strings.IndexAny(rest[1:], "\"\n"); end >= 0 && rest[1+end] == '"' {
				i += end + 1
			}
		}
	}
	return len(s), false
}

// variables matches what a template, Flux or Kubernetes fills in later.
var variables = regexp.MustCompile(`\{\{.*?\}\}|\{%.*?%\}|\$\{[^}]*\}|\$\([^)]*\)`)

func templated(s string) bool { return strings.ContainsAny(s, "{$") && variables.MatchString(s) }
