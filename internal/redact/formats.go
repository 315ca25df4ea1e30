package redact

import (
	"encoding/base64"
	"regexp"
	"strings"
	"sync"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A rule is a pattern for a secret. If it has groups, the one that matched is the secret.
type rule struct {
	// hints are in lower case, and text that matches holds one of them. Most text holds none, and is spared the pattern.
	hints   []string
	pattern func() *regexp.Regexp
}

// newRule takes its hints separated by |.
func newRule(hints, pattern string) rule { return rule{strings.Split(hints, "|"), lazyRegexp(pattern)} }

// lazyRegexp compiles a pattern when it is first needed, which for most is never.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// findByRules returns what the rules match in text, which lower repeats in lower case.
func findByRules(rules []rule, text, lower string) []span {
	var spans []span
	for _, r := range rules {
		if !lex.ContainsAny(lower, r.hints...) {
			continue
		}
		for _, match := range r.pattern().FindAllStringSubmatchIndex(text, -1) {
			secret := matchedGroup(match)
			// "vault login failed" has the form of a command, but is a message.
			isMessage := messageWords[strings.TrimRight(lower[secret.start:secret.end], ":.!")]
			if !isMessage && !isReference(text[secret.start:secret.end]) {
				spans = append(spans, secret)
			}
		}
	}
	return spans
}

// matchedGroup returns the first group that took part in a match, or else the whole match.
func matchedGroup(match []int) span {
	for i := 2; i < len(match); i += 2 {
		if match[i] >= 0 {
			return span{match[i], match[i+1]}
		}
	}
	return span{match[0], match[1]}
}

// formats are the secrets that can be told by their own text.
var formats = []rule{
	// A private key, up to its last line or, if that is cut off, as far as its body goes.
	newRule("private key", `-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:[^-]|-[^-])*-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|(?:(?:\s|\\+[nr])*[A-Za-z0-9+/=]{16,})*)`),
	newRule("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", `gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}`), // GitHub
	newRule("glpat-|glrt-|gldt-|glptt-", `gl(?:pat|rt|dt|ptt)-[\w-]{20,}`),                           // GitLab
	newRule("akia|asia", `(?:AKIA|ASIA)[A-Z0-9]{16}`),                                                // AWS
	newRule("aiza|ya29.|gocspx-", `\b(?:AIza[\w-]{35}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,})`),         // Google
	newRule("xox|xapp-", `\b(?:xox[abeprs]|xapp)-[\w-]{10,}`),                                        // Slack
	newRule("hooks.slack.com", `hooks\.slack\.com/\w+/([\w/]+)`),
	newRule("sk-|k_live_", `\b(?:sk-[\w-]{24,}|[sr]k_live_\w{16,})`), // OpenAI, Anthropic, Stripe
	newRule("sha256~", `sha256~[\w-]{20,}`),                          // OpenShift
	newRule("hvs.|hvb.|hvr.", `\bhv[sbr]\.[\w-]{20,}`),               // Vault
	newRule("atatt3|atctt3", `AT[AC]TT3[\w=-]{20,}`),                 // Atlassian
	newRule("glsa_|glc_", `\b(?:glsa_\w{20,}|glc_[\w+/=-]{20,})`),    // Grafana
	newRule("npm_", `\bnpm_[A-Za-z0-9]{20,}\w*`),
	newRule("pypi-ag|dckr_pat_|age-secret-key-", `\b(?:pypi-Ag|dckr_pat_|AGE-SECRET-KEY-)[\w-]{20,}`),
	newRule("eyj", `eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`), // a JSON web token
	// The password in an address, or a token in place of its user.
	newRule("@", `://[^\s/:@]*:([^\s/]+)@|https?://([\w-]{20,})@`),
	// The same with a slash in it. Digits before the slash are a port, as in host:5000/app@sha256:….
	newRule("@", `://[^\s/:@]*:(\d*[^\s/\d@][^\s/@]*/[^\s@]*)@`),
	// The password in a MySQL driver's address: user:password@tcp(host).
	newRule("@tcp(", `\w:([^\s:]+)@tcp\(`),
	newRule("bearer ", `(?i)\bbearer +([\w.~+/=-]{20,}|[a-z]*\d[\w.~+/=-]{7,})`),
}

const (
	// minEncoded is the shortest base64 that is decoded, and minKeyLine the shortest line of a key's body.
	minEncoded = 24
	minKeyLine = 60
)

// findBase64 finds the base64 that holds a key file or another secret.
func findBase64(text string) []span {
	var spans []span
	for start := 0; start < len(text); start++ {
		end := start
		for end < len(text) && isBase64(text[end]) {
			end++
		}
		if end-start >= minEncoded {
			padded := len(text) - len(strings.TrimLeft(text[end:], "="))
			if isKeyLine(text, span{start, padded}) || encodesSecret(text[start:end]) {
				spans = append(spans, span{start, padded})
			}
		}
		start = end
	}
	return spans
}

func isBase64(c byte) bool { return lex.IsAlphanumeric(c) || c == '+' || c == '/' }

// isKeyLine reports whether base64 is alone on its line, as a line of a key's body is when quoted
// without its header. Two in five of its letters are capitals, unlike a digest's or a test's name.
func isKeyLine(text string, s span) bool {
	encoded := text[s.start:s.end]
	if len(encoded) < minKeyLine || count(encoded, lex.IsUpper)*4 < len(encoded) {
		return false
	}
	before := strings.TrimRight(text[:s.start], " \t")
	after := strings.TrimLeft(text[s.end:], " \t\r")
	startsLine := before == "" || before[len(before)-1] == '\n'
	return startsLine && (after == "" || after[0] == '\n')
}

// keyFileMarks are found near the start of a key file, so they tell one even if it is cut short.
var keyFileMarks = []string{"-----BEGIN", "openssh-key-v1", "service_account", `"auths"`, "certificate-authority-data", "aws_access_key_id"}

// encodesSecret reports whether base64 decodes to a key file, or to text with a secret in it.
func encodesSecret(encoded string) bool {
	if strings.HasPrefix(encoded, "MII") && len(encoded) >= minKeyLine {
		return true // DER, which is what a PEM file's body holds
	}
	const enough = 16 << 10
	decoded, _ := base64.RawStdEncoding.DecodeString(encoded[:min(len(encoded), enough)]) // a cut-off one decodes in part
	content := string(decoded)
	isText := count(content, func(c byte) bool { return c > '~' || c < '\t' }) == 0
	return lex.ContainsAny(content, keyFileMarks...) || isText && len(findSecrets(content)) > 0
}
