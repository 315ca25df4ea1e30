package report

import (
	"regexp"

	"github.com/ci-analyser/ci-analyser/gitops"
)

var gitHubLogin = regexp.MustCompile(`^[A-Za-z0-9][\w-]*$`)

// Mention returns "@login" in a form that notifies that person on GitHub. What is no login is shown as code.
func Mention(login string) Span {
	if !gitHubLogin.MatchString(login) {
		return Code(login)
	}
	return Span{Text: "@" + login, live: true}
}

// Reference names a change so that GitHub links it: by its pull request, or else by its commit.
func Reference(c gitops.Commit) Span {
	if c.PullRequest != 0 {
		return PullRequest(c.PullRequest)
	}
	return Span{Text: gitops.Short(c.ID)}
}
