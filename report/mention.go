package report

import "regexp"

var gitHubLogin = regexp.MustCompile(`^[A-Za-z0-9][\w-]*$`)

// Mention returns "@login" in a form that notifies that person on GitHub. What is no login is shown as code.
func Mention(login string) Span {
	if !gitHubLogin.MatchString(login) {
		return Code(login)
	}
	return Span{Text: "@" + login, live: true}
}
