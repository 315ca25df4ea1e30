package plan

import "github.com/ci-analyser/ci-analyser/analyser/overview"

// Settings say how the bot behaves in one repository.
type Settings struct {
	// Fork is where branches go; empty for the repository itself. PushURL is git's address of either.
	Fork, PushURL string
	// Login is the bot's account, for when GitHub does not say.
	Login string
	// OpenReverts lets it propose reverts, and comment on a culprit, unasked.
	OpenReverts bool
	// CommentOnPresubmits lets it say unasked why a pull request's presubmit failed.
	CommentOnPresubmits bool
	// Experiments is how many presubmit runs a day it may spend on bisection.
	Experiments int
	// Known failures get no unasked pull request or comment.
	Known overview.Known
	// Allow lists who may give commands, besides approvers and writers.
	Allow []string
	// TitlePrefix starts the title of each pull request, and Labels are put on each revert.
	TitlePrefix string
	Labels      []string
	// Buckets are those that a comment may ask it to read.
	Buckets []string
	Limits  Limits
}
