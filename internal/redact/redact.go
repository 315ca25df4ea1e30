// Package redact masks credentials in untrusted text.
//
// Prow censors only the secrets that a job was given, so a log can still hold a
// token that a tool printed. Everything quoted from a log, a commit or a model
// passes through [String] before it is stored or shown.
package redact

import (
	"regexp"
	"slices"
	"strings"
)

// Mask stands where a secret stood.
const Mask = "[redacted]"

// Each pattern matches a secret. Its first group, if any, is the lead-in that stays.
var patterns = []*regexp.Regexp{
	regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|$)`),
	regexp.MustCompile(`(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,})`),
	regexp.MustCompile(`(?:AKIA|ASIA)[A-Z0-9]{16}`),
	regexp.MustCompile(`\b(?:xox[abeprs]-[\w-]{10,}|sk-[\w-]{24,}|AIza[\w-]{35}|ya29\.[\w.-]{20,}|sha256~[\w-]{20,})`),
	regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`),
	// Base64 of a pull secret, and of anything in PEM form.
	regexp.MustCompile(`(?:eyJhdXRocyI|ewogICJhdXRocyI|ewoJImF1dGhzI|LS0tLS1CRUdJT)[A-Za-z0-9+/=]+`),
	regexp.MustCompile(`(hooks\.slack\.com/\w+/)[\w/]+`),
	regexp.MustCompile(`(://[^\s/:@]*:)[^\s/]+(@)`),
	regexp.MustCompile(`(?i)(authorization\\*["']?\s*[:=]\s*\[?\\*["']?(?:bearer|basic|token)\s+)[\w.~+/=-]+`),
	regexp.MustCompile(`(?i)(\bbearer\s+)(?:[\w.~+/=-]{20,}|[a-z]*\d[\w.~+/=-]{7,})`),
	regexp.MustCompile(`(?i)([?&](?:x-amz-signature|x-amz-security-token|x-goog-signature|sig)=)[^\s&"']+`),
	regexp.MustCompile(`(?i)(--(?:[a-z-]+-)?(?:password|token|client-secret) )[^\s-]\S{5,}`),
	// A quoted value, or one after "=", under a key that says what it is.
	regexp.MustCompile(`(?i)((?:` + secretKey + `|\bauth)\\*["']?\s*[:=]\s*\\*["'])[^"'\\\n]{4,}`),
	regexp.MustCompile(`(?i)(` + secretKey + `=)[^\s"'&,;\\$\[][^\s"'&,;\\]{3,}`),
	// After ": " prose is likelier ("invalid token: expired"), so the value must look generated.
	regexp.MustCompile(`(?i)((?:` + secretKey + `|\bauth)\s*[:=]\s+)(?:[\w+/=]{24,}\S*|[^\s"'\d\[]*\d[^\s"',;]*[a-z!=][^\s"',;]*|[a-z][^\s"',;]{4,}\d[^\s"',;]*)`),
}

// base64Line may be a line of a key's body, quoted without its header.
var base64Line = regexp.MustCompile(`(?m)^[ \t]*[A-Za-z0-9+/]{60,}={0,2}[ \t\r]*$`)

// maskIfRandom tells base64, of which two letters in five are capitals, from a digest or a test's name.
func maskIfRandom(line string) string {
	word := strings.TrimSpace(line)
	if capitals := len(word) - len(capital.ReplaceAllString(word, "")); capitals*4 < len(word) {
		return line
	}
	return strings.Replace(line, word, Mask, 1)
}

var capital = regexp.MustCompile(`[A-Z]`)

const secretKey = `(?:password|passwd|token|api[_-]?key|(?:secret|private|access)[_-]?(?:access[_-]?)?key|client[_-]?secret|_secret|key-data)`

// hints holds a part of whatever any pattern matches, bar a key's body. Most text
// has none of them, and is spared the patterns.
var hints = []string{
	"key", "token", "passw", "secret", "auth", "bearer", "@", "sig", "slack", "eyj", "ewo", "ls0t",
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat", "akia", "asia", "xox", "sk-", "aiza", "ya29", "sha256~",
}

// String returns text with the credentials that it recognises masked, and with
// them any of the given values, such as the program's own tokens.
func String(text string, known ...string) string {
	text = Known(text, known...)
	text = base64Line.ReplaceAllStringFunc(text, maskIfRandom)
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return text
	}
	for _, pattern := range patterns {
		text = pattern.ReplaceAllString(text, "${1}"+Mask+"${2}")
	}
	return text
}

// Known masks the given values alone, so it is safe on text that has a syntax of its own.
func Known(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, Mask)
		}
	}
	return text
}
