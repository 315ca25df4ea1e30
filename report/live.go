package report

import (
	"fmt"
	"regexp"

	"github.com/ci-analyser/ci-analyser/gitops"
)

// The spans in this file are live: GitHub and Prow act on them, which they do on no other text.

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

// PullRequest returns a reference such as #501, which GitHub links and notes on that pull request.
func PullRequest(number int) Span { return Span{Text: fmt.Sprint("#", number), live: true} }

// ProwCommand returns a line that Prow obeys. It must be the bot's own words.
func ProwCommand(command string) Line { return Line{{Text: command, live: true}} }
