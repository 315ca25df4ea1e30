package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/redact"
	"github.com/ci-analyser/ci-analyser/report"
)

func (a *app) changesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "changes A..B",
		Short: "List the image changes that landed in a range of commits",
		Long: `List the image changes that landed in a range of first-parent commits.

Without A the range starts at the first commit, and without B it ends at the
branch's tip. A single commit stands for itself.`,
		Example: `  ci-analyser changes main~20.. --repo OWNER/NAME
  ci-analyser changes 9db069e8 --repo ~/src/fleet-gitops -o json`,
		Args: needs("a range such as main~20..main, or one commit"),
		RunE: a.configured(func(ctx context.Context, args []string) error {
			if strings.Contains(args[0], "...") {
				return usagef("a range has two dots, as in A..B")
			}
			repo, err := a.repository(ctx)
			if err != nil {
				return err
			}
			changes, err := landed(ctx, repo.Repo, strings.TrimSpace(args[0]))
			if err != nil {
				return err
			}
			redact.Value(&changes)
			return a.print(changesView(changes, analyser.Origin{URL: repo.URL}))
		}),
	}
	a.addRepoFlag(cmd)
	return cmd
}

func landed(ctx context.Context, repo *gitops.Repo, revisions string) ([]gitops.Change, error) {
	from, to, isRange := strings.Cut(revisions, "..")
	if !isRange {
		from, to = revisions+"^", revisions
	}
	to, err := repo.Resolve(ctx, cmp.Or(to, repo.Tip()))
	if err == nil && from != "" {
		from, err = repo.Resolve(ctx, from)
	}
	if err != nil {
		return nil, err
	}
	return repo.Changes(ctx, from, to)
}

// changesView has a row for each image, with its commit's name beside it.
func changesView(changes []gitops.Change, origin analyser.Origin) view {
	type imageRow struct {
		gitops.Commit
		gitops.PinChange
	}
	type unreadableRow struct {
		Commit string `json:"commit"`
		gitops.Unreadable
	}
	data := struct {
		Schema     int             `json:"schema"`
		Changes    []imageRow      `json:"changes"`
		Unreadable []unreadableRow `json:"unreadable"`
	}{analyser.Schema, []imageRow{}, []unreadableRow{}}
	for _, c := range changes {
		for _, image := range c.Pins {
			data.Changes = append(data.Changes, imageRow{c.Commit, image})
		}
		for _, file := range c.Unreadable {
			data.Unreadable = append(data.Unreadable, unreadableRow{c.ID, file})
		}
	}
	return view{data, report.Changes(changes, origin)}
}

func (a *app) revertCommand() *cobra.Command {
	var whole bool
	cmd := &cobra.Command{
		Use:   "revert COMMIT",
		Short: "Print the patch that puts a commit's images back",
		Long: `Print the patch that puts a commit's images back, against the branch's tip.

The repository is only read. What a reviewer should know goes to standard error.
With nothing to revert, the exit code is 1.`,
		Example: `  ci-analyser revert 9db069e8 --repo . | git apply
  ci-analyser revert 9db069e8 --repo OWNER/NAME --whole`,
		Args: needs("the commit that landed the change"),
		RunE: a.configured(func(ctx context.Context, args []string) error {
			repo, err := a.repository(ctx)
			if err != nil {
				return err
			}
			commit, err := repo.Resolve(ctx, strings.TrimSpace(args[0]))
			if err != nil {
				return err
			}
			var revert gitops.Revert
			if whole {
				revert, err = repo.RevertWhole(ctx, repo.Tip(), commit)
			} else {
				revert, err = repo.Revert(ctx, repo.Tip(), commit)
			}
			if err != nil {
				return err
			}
			return a.printRevert(commit, revert)
		}),
	}
	a.addRepoFlag(cmd)
	cmd.Flags().BoolVar(&whole, "whole", false, "revert the entire change, not only its images")
	return cmd
}

func (a *app) printRevert(commit string, revert gitops.Revert) error {
	if revert.Patch == "" {
		a.warn(report.Caveats(gitops.Revert{Skipped: revert.Skipped}))
		return fmt.Errorf("nothing is reverted of %s: %s", gitops.Short(commit), revert.Refusal)
	}
	if a.format != "text" {
		return a.print(view{struct {
			Schema int `json:"schema"`
			gitops.Revert
		}{analyser.Schema, revert}, report.Revert(revert)})
	}
	a.warn(report.Caveats(revert))
	// git needs every byte as it is. A terminal would obey some of them.
	if isTerminal(a.stdout) {
		revert.Patch = inert.Terminal(revert.Patch)
	}
	_, err := io.WriteString(a.stdout, revert.Patch)
	return err
}
