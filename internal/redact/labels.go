package redact

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A label is a key with its value, in any syntax:
//
//	DB_PASS=x    "secret": "x"    {Password:x}    ?Signature=x    --token x    <password>x<
type label struct {
	text      string // in which it stands
	key       span
	separator string // such as "=", ": " or, after a flag, " "
	value     span
	quote     string // that opens the value, with its backslashes; empty if there is none
}

func (l label) keyText() string   { return l.text[l.key.start:l.key.end] }
func (l label) valueText() string { return l.text[l.value.start:l.value.end] }
func (l label) isQuoted() bool    { return l.quote != "" }
func (l label) isFlag() bool      { return strings.HasPrefix(l.keyText(), "-") }

// follows reports whether the key comes directly after some text.
func (l label) follows(text string) bool { return strings.HasSuffix(l.text[:l.key.start], text) }

// findLabelled finds the values under secret keys, and those paired with a secret name.
func findLabelled(text, lower string) []span {
	if !lex.ContainsAny(lower, keyHints...) {
		return nil
	}
	var spans []span
	for start := 0; start < len(text); {
		key := span{start, start}
		for key.end < len(text) && isKeyByte(text[key.end]) {
			key.end++
		}
		start = max(key.end, start+1)
		if value, ok := secretAfter(text, lower, key); ok {
			spans = append(spans, value)
			start = value.end
		}
	}
	return spans
}

// secretAfter returns the value that follows a word, if that word is a key and the value is secret.
func secretAfter(text, lower string, key span) (span, bool) {
	word := lower[key.start:key.end]
	level := never
	if len(word) <= maxKey && lex.ContainsAny(word, keyHints...) {
		level = secrecyOf(text[key.start:key.end])
	}
	isPairValue := strings.HasSuffix(word, "value") || word == "default"
	if level == never && !isPairValue {
		return span{}, false
	}
	l, ok := readLabel(text, key)
	if !ok {
		return span{}, false
	}
	if level == never {
		level = l.pairedSecrecy()
	} else {
		level = l.inContext(level)
	}
	if l.value.end == key.end+maxLabel && level != never {
		l.value.end += valueLength(text[l.value.end:], l.quote)
		return l.value, true
	}
	return l.value, level.covers(l.valueText())
}

const (
	maxKey = 120
	// maxLabel is the length from which a value under any secret key is masked, whatever it looks like.
	maxLabel = 400
)

func isKeyByte(c byte) bool { return lex.IsAlphanumeric(c) || c == '_' || c == '-' || c == '.' }

var (
	// separator matches from the end of a key to its value, and captures the sign between them.
	separator = lazyRegexp(`^(?:\\*["']\]?|%22)?(?:[ \t]*(:=|=>|=|:|%3[aAdD])[ \t]*|(>)|(,) ?|( ) *(?:is:? +|<<< *)?)`)
	// valueLeadIn matches what dumps of Go, Python and HTTP put before a value: `[]string{`, `(string) (len=8) `, `b`, `Bearer `.
	valueLeadIn = lazyRegexp(`^(?:\(\*?string\) ?(?:\(len=\d+\) |\()?|\[\](?:string\{|byte\()|\[|b(["']))?`)
	authScheme  = lazyRegexp(`^(?i:bearer|basic|token|negotiate|apikey|api-key|ssws|ntlm|oauth) +`)
	openQuote   = lazyRegexp(`^(?:\\*["']|%22|` + "`" + `)`)
	// byteList matches a []byte as fmt prints it with %v or %#v.
	byteList = lazyRegexp(`^(?:\[\d+(?: \d+){3,}\]?|\[\](?:byte|uint8)\{0x[0-9a-fx, ]*\}?)`)
	// valueEnd matches what follows an unquoted value: a space, the next key of a query or
	// a struct, or the end of the string, tag or line that holds the label.
	valueEnd = lazyRegexp(`[,;)}\]]*(?:\s|$|\\+[nrt"']|["'](?:\W|$)|</)|(?:[&;]|\\u0026|%26)[\w.-]+(?:=|%3[dD])|[}\]]*,\{?[\w.-]+[:=]`)
)

// readLabel reads the value that follows a key, if one does.
func readLabel(text string, key span) (label, bool) {
	l := label{text: text, key: key}
	rest := text[key.end:min(len(text), key.end+maxLabel)]
	match := separator().FindStringSubmatchIndex(rest)
	if match == nil {
		return l, false
	}
	sign := matchedGroup(match)
	l.separator = rest[sign.start:sign.end]
	rest = rest[match[1]:]
	start := key.end + match[1]
	if (l.separator == ":" || l.separator == "=") && strings.HasSuffix(text[:start], " ") {
		l.separator += " "
	}
	if bytes := byteList().FindString(rest); bytes != "" {
		l.value = span{start, start + len(bytes)}
		return l, true
	}
	if strings.HasPrefix(rest, Mask) || strings.HasPrefix(rest, "=") {
		return l, false
	}

	skip := func(n int) {
		start += n
		rest = rest[n:]
	}
	skip(len(strings.TrimRight(valueLeadIn().FindString(rest), `"'`)))
	l.quote = openQuote().FindString(rest)
	skip(len(l.quote))
	isAuthHeader := strings.Contains(strings.ToLower(l.keyText()), "auth") && l.separator != " "
	if scheme := authScheme().FindString(rest); scheme != "" && isAuthHeader {
		skip(len(scheme))
		l.separator = authSeparator
	}
	l.value = span{start, start + valueLength(rest, l.quote)}
	return l, !strings.HasPrefix(rest, "{") || l.isQuoted()
}

// authSeparator is the separator of a label such as `Authorization: Basic x`.
const authSeparator = "scheme"

// valueLength returns the length of the value at the start of text, given the quote that opened it.
func valueLength(text, quote string) int {
	text = text[:lineEnd(text, 0)]
	if quote == "" {
		if end := valueEnd().FindStringIndex(text); end != nil {
			return end[0]
		}
		return len(text)
	}
	for i := range len(text) {
		if strings.HasPrefix(text[i:], quote) && !strings.HasSuffix(text[:i], `\`) {
			return i
		}
	}
	return len(text)
}

// lineEnd returns the offset of the first line break from an offset on, or the length of text.
func lineEnd(text string, from int) int {
	if at := strings.IndexAny(text[from:], "\r\n"); at >= 0 {
		return from + at
	}
	return len(text)
}

// inContext adjusts a key's secrecy to how the key is used here.
func (l label) inContext(level secrecy) secrecy {
	switch l.separator {
	case authSeparator:
		return always
	case ">":
		if !l.follows("<") {
			return never
		}
	case ",":
		// Only a list of arguments has a value after a comma: ["--token", "x"].
		if !l.isFlag() || !l.isQuoted() {
			return never
		}
	case ":", ": ":
		return l.afterColon(level)
	case "= ", ":=":
		if !l.isQuoted() && expression().MatchString(l.valueText()) {
			return never
		}
	case " ":
		return l.afterSpace(level)
	}
	return level
}

// afterSpace handles `--password x`, `aws configure set aws_secret_access_key x` and prose such as "with token x".
func (l label) afterSpace(level secrecy) secrecy {
	key := l.keyText()
	isSetting := l.follows(" set ") && strings.ContainsAny(key, "_.")
	isQuotedPassword := l.isQuoted() && strings.EqualFold(key, "password")
	nextIsKey := strings.HasPrefix(l.valueText(), "-") || structField().MatchString(l.valueText())
	switch {
	case nextIsKey, l.isProse(level) && !looksGenerated(l.valueText()):
		return never
	case l.isFlag(), isSetting, isQuotedPassword:
		return level
	case level == always && !strings.EqualFold(key, "pass") && !l.follows("/"):
		return ifGenerated
	}
	return never
}

// afterColon handles YAML and Go's structs, and tells them from the other uses of a colon.
func (l label) afterColon(level secrecy) secrecy {
	key := l.keyText()
	// quay.io/example/auth:1a2b3c, open /var/run/token: denied, test_token::test_expiry
	inPath := l.follows("/") || strings.HasPrefix(l.text[l.key.end:], "::")
	// arn:aws:secretsmanager:…:secret:name
	inARN := l.follows(":") && key == "secret"
	// {Password: Host:db}
	isEmptyField := l.separator == ": " && lex.IsUpper(key[0]) && structField().MatchString(l.valueText())
	switch {
	case inPath, inARN, isEmptyField && !l.isQuoted():
		return never
	case key == "PASS" && l.separator == ": ":
		return never // a test's result
	case l.separator == ": " && l.isProse(level):
		return min(level, ifGenerated)
	}
	return level
}

var (
	structField = lazyRegexp(`^[A-Z][A-Za-z]*:`)
	// expression matches the start of source code that is no literal: a call, an index, or a field.
	expression = lazyRegexp(`^(?:[a-z_]{3,}|[A-Za-z_]\w*(?:\.\w+)+)[(\[]|^[A-Za-z_]+(?:\.[A-Za-z_]+)+$`)
	// plainWord matches a word of a sentence, with the punctuation after it.
	plainWord = lazyRegexp(`^[A-Za-z][a-z']*(?:[:.!?]|\.\.\.)?$|^[A-Z]{2,5}:?$|^[\w./-]+:$`)
	// nextWord matches a sentence that goes on, but not a further key.
	nextWord = lazyRegexp(`^,? +(?:[A-Za-z'-]+(?:[ ,.]|$)|["\d(\[/])`)
)

// messageWords begin an error message, or make up the whole of one. None is masked after "password: ".
var messageWords = wordSet(`a absent access already an and argument authentication bad can can't cannot command connection context
	could creating creation deleting denied destroying destruction dial did disabled does empty enabled eof error exit expected expired
	failed failure field flag for forbidden found from get has illegal in incorrect input internal invalid is malformed may mismatch missing
	modifying must no not of ok on only open operation option optional or permission post provided read reading refreshing rejected request
	required requires resource revoked rpc secret secrets set should still string succeeded success successful terminal the this timed timeout to token too unable
	unauthenticated unauthorized unavailable undefined unexpected unknown unset unsupported valid value was when with wrong`)

// isProse reports whether the value is a word of a sentence, as in "failed to get token: context deadline exceeded".
func (l label) isProse(level secrecy) bool {
	value := l.valueText()
	if l.isQuoted() || !plainWord().MatchString(value) {
		return false
	}
	if strings.HasSuffix(value, ":") || messageWords[strings.ToLower(strings.TrimRight(value, ".!?"))] {
		return true
	}
	// A password may be any word, and so may a flag's value.
	isPassword := level == always && strings.Contains(strings.ToLower(l.keyText()), "pass")
	mayBeWord := isPassword || l.isFlag()
	return !mayBeWord && nextWord().MatchString(l.text[l.value.end:min(len(l.text), l.value.end+maxKey)])
}

var (
	// pairName matches the name of a name and value pair, and captures it.
	pairName = lazyRegexp(`(?i)(?:(?:name|key)\\*["']?[ \t]*[:=][ \t]*|--name[ =]|\bvariable +)\\*["']?([\w./-]+)`)
	// pairBorder matches where one pair ends and the next begins: a closing brace, or the dash of a list's item.
	pairBorder = lazyRegexp(`\}|\n[ \t]*- `)
)

// pairedSecrecy returns the secrecy of the name that goes with a label such as "value", on either side of it:
//
//	{"name": "DB_PASSWORD", "value": "x"}    {Value:x Name:DB_PASSWORD}    ParameterKey=DBPassword,ParameterValue=x
func (l label) pairedSecrecy() secrecy {
	const reach = 300
	if l.separator == " " && !l.isFlag() {
		return never
	}
	before := l.text[max(0, l.key.start-reach):l.key.start]
	if borders := pairBorder().FindAllStringIndex(before, -1); borders != nil {
		before = before[borders[len(borders)-1][1]:]
	}
	after := l.text[l.value.end:min(len(l.text), l.value.end+reach)]
	if border := pairBorder().FindStringIndex(after); border != nil {
		after = after[:border[0]]
	}
	names := pairName().FindAllStringSubmatch(before, -1)
	slices.Reverse(names)
	names = append(names, pairName().FindAllStringSubmatch(after, 1)...)
	if len(names) == 0 {
		return never
	}
	return secrecyOf(names[0][1])
}
