package redact

import "github.com/ci-analyser/ci-analyser/internal/logs/lex"

// The parts of a command line. A program may print one as a list: ["oc", "login", "-p", "x"].
const (
	// arguments matches the start of a command's arguments, without running into the next command.
	arguments = `(?:[\s"',][^\n;&|]*?)?`
	// flagStart matches what comes before a flag.
	flagStart = `[\s"']`
	// gap matches what comes between a flag and its value.
	gap = `(?:=| +|\\?["'], ?)`
	// argument matches a value, quoted or not. It does not match the next flag.
	argument = `(?:\\?"([^"\n]*[^"\n\\])|'([^'\n]+)|([^\s"'\\-](?:\S*[^\s"'\\\]),;])?))`
	// userAndPassword matches the password of user:password, quoted or not.
	userAndPassword = `(?:\\?"[^\s:"]*:([^"\n]*[^"\n\\])|'[^\s:']*:([^'\n]+)|[^\s:"']*:(\S*[^\s"'\\\]),;]))`
)

// commands are the programs that take a secret under a flag, or in a position, that does not say so.
// A flag that does, such as --password or --dest-creds, is a label.
var commands = []rule{
	// oc, podman, docker, skopeo, helm, az and others
	newRule("login", `[\s"']login`+arguments+flagStart+`(?:-p`+gap+`?|-t`+gap+`)`+argument),
	newRule("sshpass", `\bsshpass +-p *`+argument),
	newRule("mysql|mariadb", `\b(?:mysql|mariadb)\w*`+arguments+flagStart+`-p`+argument),
	newRule("mongo|roxctl", `\b(?:mongo(?:sh|dump|restore|import|export)?|roxctl)`+arguments+flagStart+`-p`+gap+argument),
	newRule("redis-cli|valkey-cli", `\b(?:redis|valkey)-cli`+arguments+flagStart+`-a`+gap+argument),
	newRule("ipmitool|sqlcmd|zip ", `\b(?:ipmitool|sqlcmd|zip|unzip)`+arguments+flagStart+`-P`+gap+argument),
	newRule("ldap", `\bldap(?:search|add|modify|delete|passwd|whoami)`+arguments+flagStart+`-w`+gap+argument),
	newRule("ssh-keygen", `\bssh-keygen`+arguments+flagStart+`-[NP]`+gap+argument),
	newRule("smbclient", `\bsmbclient`+arguments+flagStart+`-U`+gap+`[^\s%]+%`+argument),
	newRule("alias set", `\bmc alias set +\S+ +\S+ +\S+ +`+argument),
	// -u may end a group of flags, as in -sfu.
	newRule("curl", `\bcurl`+arguments+flagStart+`(?:-[a-zA-Z]*[uU]|--user|--proxy-user)`+gap+`?`+userAndPassword),
	// htpasswd -b FILE USER PASSWORD, or -nb USER PASSWORD
	newRule("htpasswd", `\bhtpasswd(?: +-\w+)* +-(?:\w*n\w*b\w*|\w*b\w*n\w*)(?: +-\w+)* +\S+ +`+argument),
	newRule("htpasswd", `\bhtpasswd(?: +-[^\Wn]+)* +-[^\Wn]*b[^\Wn]*(?: +-[^\Wn]+)* +[^\s-]\S* +\S+ +`+argument),
	newRule("vault login|vault operator unseal", `\bvault (?:login|operator unseal)(?: +-\S+)* +([^\s=-][^\s=]{5,}=*)(?:\s|$)`),
	newRule("-stdin|--with-token|chpasswd", `\b(?:echo|printf)(?: +-\w+| +'?%s'?)* +`+argument+`\\?["']? *\|[^\n;&|]*(?:--password-stdin|--with-token|chpasswd)`),
	newRule("secret set", `\bsecret set`+arguments+flagStart+`(?:-b|--body|--value)`+gap+argument),
	newRule("identified by|password '", `(?i)\b(?:identified by|(?:with|encrypted|login) password) +'([^'\n]+)'`),
	// A prompt with its answer
	newRule("password for ", `(?i)\bpassword for (?:user )?\S+: `+argument),
	// A line of .netrc
	newRule(" password ", `\bmachine +\S+\s+login +\S+\s+password +`+argument),
}

var (
	createSecret = lazyRegexp(`\bcreate secret\b[^\n]*`)
	fromLiteral  = lazyRegexp(`--from-literal[= ]["']?[\w.-]+=` + argument)

	// cookieHeader matches a header, or curl's flag, up to the end of the cookies.
	cookieHeader = lazyRegexp(`(?i)(?:cookies?\\?["']?\s?[:=]|--cookie|\bcurl\b[^\n;&|]* -b) ?(?:\[\]string\{|\[)?\\?["']?[\w.-]+=[^\s;"'\]]*(?:; ?[\w.-]+(?:=[^\s;"'\]]*)?)*`)
	cookie       = lazyRegexp(`([\w.-]+)=([^\s;"'\]\\]+)`)
	// cookieAttributes are the parts of a Set-Cookie header that are no cookie.
	cookieAttributes = wordSet("path domain expires max-age samesite")
)

// findLiterals finds each --from-literal of `kubectl create secret`, whatever its key is called.
func findLiterals(text, lower string) []span {
	if !lex.ContainsAny(lower, "--from-literal") {
		return nil
	}
	var spans []span
	for _, command := range createSecret().FindAllStringIndex(text, -1) {
		for _, match := range fromLiteral().FindAllStringSubmatchIndex(text[command[0]:command[1]], -1) {
			secret := matchedGroup(match).after(command[0])
			if !isReference(text[secret.start:secret.end]) {
				spans = append(spans, secret)
			}
		}
	}
	return spans
}

// findCookies finds the value of each cookie, whatever it is called.
func findCookies(text, lower string) []span {
	if !lex.ContainsAny(lower, "cookie", " -b ") {
		return nil
	}
	var spans []span
	for _, header := range cookieHeader().FindAllStringIndex(text, -1) {
		for _, match := range cookie().FindAllStringSubmatchIndex(text[header[0]:header[1]], -1) {
			name := span{match[2], match[3]}.after(header[0])
			value := span{match[4], match[5]}.after(header[0])
			if !cookieAttributes[lower[name.start:name.end]] && text[value.start] != '[' {
				spans = append(spans, value)
			}
		}
	}
	return spans
}
