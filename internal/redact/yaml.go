package redact

import (
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A yamlLine is a line of YAML or of indented JSON. The reading goes by indentation,
// not by a parser, since the text may be a Helm template or a few lines out of a log.
type yamlLine struct {
	// indent is the column of the key, counting the dash of a list's item as a space.
	indent int
	// startsItem says that the line has that dash.
	startsItem bool
	// content is the line without its indentation and dash.
	content span
	key     string
	// value is what follows the key, or the content of a line that has no key.
	value span
}

var (
	yamlKey = lazyRegexp(`^["']?([\w./-]+)["']? *:(?:[ \t]+|$)`)
	// inlineSecret and inlineData match a Secret on one line, in JSON or in YAML's flow style.
	inlineSecret = lazyRegexp(`\bkind\\*["']?: ?\\*["']?Secret\b`)
	inlineData   = lazyRegexp(`\b(?:data|stringData)\\*["']?: ?(?:\{|map\[)([^}\]]+)`)
	// templateOnly matches a value such as {{ .Values.dsn | b64enc }}, which holds no literal.
	templateOnly = lazyRegexp(`^["']?(?:\{\{[^"'}]*\}\}|\$\{\w+\})["']?,?$`)
)

// findInYAML finds what is secret because of the lines around it.
func findInYAML(text, lower string) []span {
	if !lex.ContainsAny(lower, keyHints...) {
		return nil
	}
	spans := findInlineData(text)
	lines := splitYAML(text)
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		value := line.valueIn(text)
		level := secrecyOf(line.key)
		isSecretBlock := func() bool { return level >= unlessName || line.key == "value" && isPairedWithSecret(text, lines, i) }
		switch {
		case line.key == "kind" && value == "Secret":
			from, to := mappingAround(lines, i)
			spans = append(spans, secretData(text, lines[from:to], line.indent)...)
			i = to - 1
		case line.key == "secretGenerator":
			spans = append(spans, generatorLiterals(text, childrenOf(lines, i))...)
			i += len(childrenOf(lines, i))
		case isBlockScalar(value) && isSecretBlock():
			for _, child := range childrenOf(lines, i) {
				spans = appendValue(spans, text, child.content)
				i++
			}
		case level != never && value == "":
			spans = append(spans, nestedValues(text, childrenOf(lines, i), level)...)
		case level == always && isPhrase(text, line):
			spans = append(spans, line.value)
		}
	}
	return spans
}

// findInlineData finds the data of a Secret that is written on one line.
func findInlineData(text string) []span {
	if !strings.Contains(text, "Secret") {
		return nil
	}
	var spans []span
	offset := 0
	for line := range strings.Lines(text) {
		if strings.Contains(line, "Secret") && inlineSecret().MatchString(line) {
			for _, match := range inlineData().FindAllStringSubmatchIndex(line, -1) {
				spans = appendValue(spans, text, matchedGroup(match).after(offset))
			}
		}
		offset += len(line)
	}
	return spans
}

// splitYAML returns the lines of text, without blank ones, comments and a template's control lines.
func splitYAML(text string) []yamlLine {
	var lines []yamlLine
	offset := 0
	for raw := range strings.Lines(text) {
		start := offset
		offset += len(raw)
		raw = strings.TrimRight(raw, " \t\r\n")
		content := strings.TrimLeft(strings.TrimPrefix(raw, "\uFEFF"), " \t")
		if content == "" || content[0] == '#' || isTemplateControl(content) {
			continue
		}
		var line yamlLine
		content, line.startsItem = strings.CutPrefix(content, "- ")
		content = strings.TrimLeft(content, " ")
		line.content = span{start + len(raw) - len(content), start + len(raw)}
		line.indent = len(strings.TrimPrefix(raw, "\uFEFF")) - len(content)
		line.value = line.content
		if match := yamlKey().FindStringSubmatch(content[:min(len(content), 2*maxKey)]); match != nil {
			line.key = match[1]
			line.value.start += len(match[0])
		}
		if content == "---" || strings.HasPrefix(content, "--- ") {
			line.indent = -1 // the end of a document ends every mapping
		}
		lines = append(lines, line)
	}
	return lines
}

// isTemplateControl reports whether a line is one action of a template, such as {{- if .Values.db }}.
func isTemplateControl(content string) bool {
	return strings.HasPrefix(content, "{{") && strings.HasSuffix(content, "}}") && strings.Count(content, "{{") == 1
}

// valueIn returns the line's value without its quotes, comma and comment.
func (l yamlLine) valueIn(text string) string {
	value, _, _ := strings.Cut(" "+text[l.value.start:l.value.end], " #")
	return strings.Trim(value, ` "',`)
}

// isBlockScalar reports whether a value is | or >, with any modifiers, so that its text is on the next lines.
func isBlockScalar(value string) bool {
	return value != "" && strings.Trim(value, "|>+-123456789") == "" && strings.ContainsAny(value[:1], "|>")
}

// maxMapping bounds the lines that are looked at on each side of a key, so that no text takes quadratic time.
const maxMapping = 5000

// mappingAround returns the range of the lines of the mapping that holds lines[i].
func mappingAround(lines []yamlLine, i int) (from, to int) {
	indent := lines[i].indent
	startsMapping := func(l yamlLine) bool { return l.startsItem && l.indent == indent }
	from = i
	for from > max(0, i-maxMapping) && !startsMapping(lines[from]) && lines[from-1].indent >= indent {
		from--
	}
	to = i + 1
	for to < len(lines) && !startsMapping(lines[to]) && lines[to].indent >= indent {
		to++
	}
	return from, to
}

// childrenOf returns the lines that are nested under lines[i].
func childrenOf(lines []yamlLine, i int) []yamlLine {
	end := i + 1
	for end < len(lines) && lines[end].indent > lines[i].indent {
		end++
	}
	return lines[i+1 : end]
}

// secretData returns the values under data and stringData among a Secret's lines, whose own keys are at indent.
func secretData(text string, lines []yamlLine, indent int) []span {
	var spans []span
	for i, line := range lines {
		if line.indent != indent || line.key != "data" && line.key != "stringData" {
			continue
		}
		spans = appendValue(spans, text, line.value)
		entries := childrenOf(lines, i)
		for _, entry := range entries {
			if entry.indent == entries[0].indent {
				spans = appendValue(spans, text, entry.value)
			} else {
				spans = appendValue(spans, text, entry.content) // a further line of a value
			}
		}
	}
	return spans
}

// generatorLiterals returns the values of the NAME=value items of kustomize's secretGenerator.
func generatorLiterals(text string, lines []yamlLine) []span {
	var spans []span
	var list string
	for _, line := range lines {
		if line.key != "" {
			list = line.key
		} else if at := strings.Index(text[line.content.start:line.content.end], "="); at >= 0 && list == "literals" {
			spans = appendValue(spans, text, span{line.content.start + at + 1, line.content.end})
		}
	}
	return spans
}

// isPairedWithSecret reports whether the name next to lines[i] is that of a secret.
func isPairedWithSecret(text string, lines []yamlLine, i int) bool {
	for _, at := range []int{i - 1, i + 1 + len(childrenOf(lines, i))} {
		isName := at >= 0 && at < len(lines) && lines[at].key == "name"
		if isName && secrecyOf(lines[at].valueIn(text)) != never {
			return true
		}
	}
	return false
}

// nestedValues returns the secrets among the lines directly under a secret key:
//
//	password:        secrets:
//	  value: x         dsn: 8f3Kq0ZxT1
func nestedValues(text string, children []yamlLine, level secrecy) []span {
	var spans []span
	for _, child := range children[:min(len(children), maxMapping)] {
		childLevel := ifGenerated
		if child.key == "value" || child.key == "" && len(children) == 1 {
			childLevel = level
		}
		isDirect := child.indent == children[0].indent
		words := keyWords(child.key)
		describes := len(words) > 0 && describingWords[words[len(words)-1]]
		if isDirect && !describes && childLevel.covers(child.valueIn(text)) {
			spans = append(spans, child.value)
		}
	}
	return spans
}

// isPhrase reports whether a line is a password of several words, unquoted: `password: correct horse battery`.
func isPhrase(text string, line yamlLine) bool {
	value := text[line.value.start:line.value.end]
	first, _, several := strings.Cut(value, " ")
	onlyWords := strings.Count(value, " ")+count(value, lex.IsAlphanumeric) == len(value)
	isPassword := strings.Contains(strings.ToLower(line.key), "passw") || strings.Contains(strings.ToLower(line.key), "passphrase")
	isWords := several && onlyWords
	return isWords && isPassword && !messageWords[strings.ToLower(first)]
}

// appendValue adds a value of a Secret, unless it is only punctuation, a template or a mask.
func appendValue(spans []span, text string, value span) []span {
	content := text[value.start:value.end]
	isSyntax := strings.Trim(content, `{}[],"' `) == "" || isBlockScalar(content) || strings.HasPrefix(content, "#")
	if isSyntax || strings.HasPrefix(content, strings.TrimSuffix(Mask, "]")) || templateOnly().MatchString(content) {
		return spans
	}
	return append(spans, value)
}
