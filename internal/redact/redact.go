// Package redact masks credentials in untrusted text.
//
// Prow censors only the secrets that a job was given, so a log can still hold a
// token that a tool printed. Everything quoted from a log, a commit or a model
// passes through [String] before it is stored or shown. It knows a credential by
//
//	its format    ghp_…, a private key, https://user:…@host      formats.go
//	its label     DB_PASS=…, "clientSecret": "…", --token …      labels.go, keys.go
//	its command   oc login -p …, curl -u admin:…                 commands.go
//	its place     the data of a kind: Secret                     yaml.go
//
// and leaves alone what only speaks of one, such as `secret "x" not found`.
package redact

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// Mask stands where a secret stood.
const Mask = "[redacted]"

// A span is the bytes text[start:end] of a secret.
type span struct{ start, end int }

// after returns the span of a part of a text in the whole, given where the part starts.
func (s span) after(offset int) span { return span{s.start + offset, s.end + offset} }

// String returns text with the credentials that it recognises masked, and with them
// any of the given values, such as the program's own tokens. Each line stays a line.
func String(text string, known ...string) string {
	return mask(text, slices.Concat(findKnown(text, known), findSecrets(text)))
}

// Known masks the given values alone, so it is safe on text that has a syntax of its own.
func Known(text string, secrets ...string) string { return mask(text, findKnown(text, secrets)) }

// findSecrets returns the spans of the credentials in text, in no order.
func findSecrets(text string) []span {
	const shortest = len("pw=abc")
	if len(text) < shortest {
		return nil
	}
	lower := lowerASCII(text)
	return slices.Concat(
		findByRules(formats, text, lower), findBase64(text),
		findLabelled(text, lower), findCookies(text, lower),
		findByRules(commands, text, lower), findLiterals(text, lower), findInYAML(text, lower),
	)
}

// findKnown returns the span of each occurrence of each secret.
func findKnown(text string, secrets []string) []span {
	var spans []span
	for _, secret := range secrets {
		for from := 0; secret != ""; {
			at := strings.Index(text[from:], secret)
			if at < 0 {
				break
			}
			spans = append(spans, span{from + at, from + at + len(secret)})
			from += at + len(secret)
		}
	}
	return spans
}

// mask replaces the spans, which may overlap. A span over several lines becomes a [Mask] on each.
func mask(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i := 0; i < len(spans); {
		merged := spans[i]
		for i++; i < len(spans) && spans[i].start <= merged.end; i++ {
			merged.end = max(merged.end, spans[i].end)
		}
		out.WriteString(text[done:merged.start])
		for line := range strings.Lines(text[merged.start:merged.end]) {
			if content := strings.TrimSpace(line); content != "" {
				line = strings.Replace(line, content, Mask, 1)
			}
			out.WriteString(line)
		}
		done = merged.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// lowerASCII is [strings.ToLower] for ASCII letters alone, so that offsets in its result hold in text too.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if lex.IsUpper(c) {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

// count returns how many of text's bytes are of a class.
func count(text string, class func(byte) bool) int {
	n := 0
	for i := range len(text) {
		if class(text[i]) {
			n++
		}
	}
	return n
}

// wordSet returns the set of the words in a list that is separated by white space.
func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}
