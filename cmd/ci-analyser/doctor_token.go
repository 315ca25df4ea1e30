package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/report"
)

// checkToken checks whose the token is, what it may do, and whether that account can push.
func (c *cli) checkToken(ctx context.Context) []report.CheckResult {
	if c.Config.Repository == "" {
		return nil
	}
	if c.Secrets.GitHub == "" {
		return []report.CheckResult{remark("token", "GITHUB_TOKEN is not set, which is enough for everything but --write")}
	}
	client, err := c.Connect(ctx)
	var login string
	if err == nil {
		login, err = client.Login(ctx, c.Config.Login)
	}
	if err != nil {
		return []report.CheckResult{broken("token", err.Error(), "Set GITHUB_TOKEN to a token for that repository; on GitHub Enterprise, set GITHUB_API_URL and GITHUB_SERVER_URL too.")}
	}
	return append([]report.CheckResult{fine("token", "it acts as "+login)}, c.checkPushing(ctx, client, login)...)
}

// checkPushing checks the rights of the account, and of the token, to where the bot pushes: its fork, or else the repository.
func (c *cli) checkPushing(ctx context.Context, client *github.Client, login string) []report.CheckResult {
	hasFork := c.Config.Fork != ""
	subject := "push access"
	name := client.Name()
	fix := "Fork the repository as " + login + " and set fork, or give that account write access."
	if hasFork {
		subject = "fork"
		name = c.Config.Fork
		fix = "Fork " + client.Name() + " as " + login + ", and set fork to the result."
	}
	target, err := client.Repository(ctx, name)
	if err != nil {
		return []report.CheckResult{broken(subject, err.Error(), fix)}
	}
	results := []report.CheckResult{checkScopes(target, hasFork)}
	switch {
	case hasFork && !strings.EqualFold(target.Parent, client.Name()):
		return append(results, broken(subject, name+" is not a fork of "+client.Name(), fix))
	case target.CanPush == nil:
		return results
	case !*target.CanPush:
		return append(results, broken(subject, login+" cannot push to "+name, fix))
	}
	return append(results, fine(subject, "the account "+login+" can push to "+name))
}

// checkScopes checks a classic token. GitHub does not show what any other kind may do.
func checkScopes(target github.Repository, hasFork bool) report.CheckResult {
	const subject = "token's rights"
	missing := target.MissingScopes()
	switch {
	case target.Scopes == nil:
		return remark(subject, "unknown, as GitHub shows them only for a classic token; it must be able to write contents and pull requests")
	case len(missing) == 0:
		return fine(subject, "its scopes are "+strings.Join(target.Scopes, ", "))
	case !hasFork && slices.Equal(missing, []string{"workflow"}):
		return remark(subject, "it lacks the workflow scope, so it cannot revert a change to .github/workflows")
	}
	fix := "Add what is missing to the token, in GitHub's developer settings."
	if hasFork && slices.Contains(missing, "workflow") {
		fix += " Without workflow, GitHub refuses a push to a fork that is behind on .github/workflows."
	}
	return broken(subject, fmt.Sprintf("it lacks %s: %s", prose.Count(len(missing), "scope"), prose.List(missing)), fix)
}
