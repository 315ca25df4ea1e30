package gitops

import "fmt"

// Short abbreviates a commit's id.
func Short(commit string) string { return commit[:min(len(commit), 8)] }

// Name returns the commit's pull request, as "#12", or else its abbreviated id.
func (c Commit) Name() string {
	if c.PullRequest != 0 {
		return fmt.Sprintf("#%d", c.PullRequest)
	}
	return Short(c.ID)
}
