package redact

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A secrecy says which of the values under a key are secret.
type secrecy int

const (
	// never is for an ordinary key, and for one that describes a secret: secretName, token_url.
	never secrecy = iota
	// ifGenerated is for a key with innocent meanings too, such as a taint's "key".
	ifGenerated
	// unlessName is for a key that often gives the name of a Kubernetes Secret: "secret", "pullSecret".
	unlessName
	// always is for a key such as "password" or "api_token".
	always
)

// keyHints holds a part of each word that can make a key secret.
var keyHints = []string{"pass", "pw", "secret", "token", "key", "sig", "cred", "auth", "session", "_pat"}

var (
	secretWords = map[string]secrecy{
		"pass": always, "pw": always, "pwd": always, "creds": always, "pat": ifGenerated,
		"secret": unlessName, "credential": unlessName, "credentials": unlessName, "signature": unlessName,
		"key": ifGenerated, "sig": ifGenerated, "auth": ifGenerated, "authorization": ifGenerated,
		"session": ifGenerated, "secrets": ifGenerated, "tokens": ifGenerated, "passwords": ifGenerated,
	}
	// secretEndings make a word secret even when it runs on from another, as in PGPASSWORD.
	secretEndings = strings.Fields(`password passwd passphrase passcode token apikey secretkey accesskey privatekey authkey
		clientsecret sshpass dbpass keypass storepass requirepass sessionid`)

	// secretQualifiers make a following "key" or "secret" always secret.
	secretQualifiers = wordSet(`access account admin api app application auth client consumer cookie deploy encryption hmac
		integration jwt licence license master oauth priv private secret session shared signing storage subscription webhook`)
	// publicQualifiers make a following "key" harmless.
	publicQualifiers = wordSet("cache host idempotency pub public")

	// encodingWords can follow a secret word without changing its meaning: PASSWORD_B64, client-key-data.
	encodingWords = wordSet("b base data hash hex json pem plain raw string text value")
	// describingWords, after a secret word, say that the value is about the secret: tokenFile, SECRET_ARN.
	describingWords = wordSet(`age algorithm alias arn at audience class commit count digest dir duration enabled endpoint env error
		expiration expires expiry field file filename fingerprint format go header host id ids image issuer kind label length lifetime
		location method mode name names namespace path policy port prefix provider ref region repository required revision
		selector sha size source status stdin store tag timeout ttl type uid uri url user username version`)
)

// secrecyOf classifies a key such as DB_PASSWORD, clientSecret or --dest-creds.
func secrecyOf(key string) secrecy {
	words := keyWords(key)
	for len(words) > 1 && encodingWords[words[len(words)-1]] {
		words = words[:len(words)-1]
	}
	for i, word := range slices.Backward(words) {
		level := wordSecrecy(word)
		var previous string
		if i > 0 {
			previous = words[i-1]
		}
		switch {
		case describingWords[word]:
			return never
		case level == never:
			continue
		case publicQualifiers[previous] && word == "key":
			return never
		case secretQualifiers[previous] && (word == "key" || word == "secret"):
			level = always
		}
		if i < len(words)-1 {
			return ifGenerated // as in PASSWORD_STAGING, but also password_complexity
		}
		return level
	}
	return never
}

func wordSecrecy(word string) secrecy {
	if slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) }) {
		return always
	}
	return secretWords[word]
}

// keyWords splits a key into its words, in lower case and without digits: "awsAPIKey2" gives aws, api, key.
func keyWords(key string) []string {
	var words []string
	start := 0
	for i := range len(key) + 1 {
		isLetter := i < len(key) && (lex.IsUpper(key[i]) || lex.IsLower(key[i]))
		if isLetter && !startsCamelWord(key, i) {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(key[start:i]))
		}
		start = i
		if !isLetter {
			start++
		}
	}
	return words
}

// startsCamelWord reports whether text[i] is the K of "apiKey" or of "APIKey".
func startsCamelWord(text string, i int) bool {
	if i == 0 || !lex.IsUpper(text[i]) {
		return false
	}
	return lex.IsLower(text[i-1]) || i+1 < len(text) && lex.IsLower(text[i+1])
}

// covers reports whether a value is secret under a key of this secrecy.
func (s secrecy) covers(value string) bool {
	if s == never || isReference(value) {
		return false
	}
	switch s {
	case ifGenerated:
		return looksGenerated(value)
	case unlessName:
		return len(value) >= 6 && !looksLikeName(value)
	}
	return len(value) >= 3
}

// references match what stands in for a secret, or says where it is kept.
var references = []string{
	// already masked
	`\[redacted\].*|\[?(?i:redacted|masked|hidden)\]?|\*+|[xX]{3,}|<[A-Za-z_ -]*>?|\((?:sensitive|known).*`,
	// a variable or a template
	`\\?\$\(.*|[\w./-]*\$\{.*|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\{\{.*|%[svq]|%\w+%`,
	// an attribute in Terraform or a program: var.password, random_password.db.result
	`(?:var|local|data|module|each|self|os|env|process|secrets)\.[\w.\[\]-]+|[a-z0-9]+_\w+\.\w+(?:\[\w+\])?\.[\w.]+`,
	// an ARN, a digest, a version or a Go pointer
	`arn:aws\S*|sha(?:1|256|384|512)[:-]\S*|v?\d+(?:\.\d+)+|0xc[0-9a-f]{9}`,
	// a path, or an address without a password or a query
	`(?:~|\.\.?)?(?:/[a-z0-9_.@-]+)+/?|(?:/[A-Za-z_.-]{2,}){2,}|[a-z0-9]+://[^@?]*`,
	// YAML's own words and signs, a count, or a value that SOPS has encrypted
	`(?i:true|false|yes|no|on|off|null|nil|none|read|write|disabled)|\d{1,4}|[|>][+-]?|![A-Z][a-z]+|ENC\[.*`,
}

var reference = lazyRegexp(`^(?:` + strings.Join(references, "|") + `)$`)

func isReference(value string) bool { return value == "" || reference().MatchString(value) }

// looksLikeName reports whether a value is words joined as in "ledger/db-credentials-x7k2p" or "kubernetes.io/hostname".
func looksLikeName(value string) bool {
	parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("-_./: ", r) })
	if len(parts) < 2 {
		return false
	}
	if count(value, lex.IsUpper) == 0 && strings.Contains(value, "/") {
		return true // a namespace may hold a cluster's long id
	}
	// Kubernetes adds hashes of up to ten characters to a name.
	const longestHash = 10
	return !slices.ContainsFunc(parts, func(part string) bool {
		isHash := len(part) <= longestHash && count(part, lex.IsUpper) == 0 && count(part, lex.IsAlphanumeric) == len(part)
		return !isHash && !looksLikeWords(part) && count(part, lex.IsDigit) < len(part)
	})
}

// looksLikeWords reports whether text is a word, or words run together as in "CriticalAddonsOnly" or "TestIPv6".
func looksLikeWords(text string) bool {
	const longestWord, shortestAverage = 15, 3
	words := keyWords(text)
	letters := count(text, lex.IsUpper) + count(text, lex.IsLower)
	tooLong := slices.ContainsFunc(words, func(word string) bool { return len(word) > longestWord })
	onlyLettersAndADigit := count(text, lex.IsAlphanumeric) == len(text) && count(text, lex.IsDigit) <= 1
	// Random letters change case so often that their "words" are very short.
	longEnough := len(words) == 1 || letters >= shortestAverage*len(words)
	return onlyLettersAndADigit && longEnough && !tooLong
}

// looksGenerated reports whether a value is long, and neither a name, words nor a number.
func looksGenerated(value string) bool {
	const shortest = 8
	value = strings.TrimRight(value, ".:")
	if len(value) < shortest || strings.ContainsAny(value, " \t") || count(value, lex.IsDigit) == len(value) {
		return false
	}
	// A label's selector or a taint, such as dedicated=infra:NoSchedule, is several names.
	value = strings.ReplaceAll(strings.TrimRight(value, "="), "=", ":")
	return !looksLikeName(value) && !looksLikeWords(value)
}
