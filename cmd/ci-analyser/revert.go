package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/report"
)

func (c *cli) revertCommand() *cobra.Command {
	var whole bool
	var only string
	cmd := &cobra.Command{
		Use:   "revert COMMIT",
		Short: "Print the patch that puts a commit's images and other versions back",
		Long: `Print the patch that puts a commit's images, chart versions and other pins back,
against the branch's tip.

The repository is only read. What a reviewer should know goes to standard error.
With nothing to revert, the exit code is 1.`,
		Example: `  ci-analyser revert 9db069e8 --repo . | git apply
  ci-analyser revert 9db069e8 --repo OWNER/NAME --whole
  ci-analyser revert 9db069e8 --repo . --only ledger`,
		Args: needs("the commit that landed the change"),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			only = strings.TrimSpace(only)
			if cmd.Flags().Changed("only") && (only == "" || whole) {
				return usagef("--only takes a component's name, and cannot go with --whole")
			}
			return nil
		},
		RunE: c.configured(func(ctx context.Context, args []string) error { return c.revert(ctx, args[0], whole, only) }),
	}
	c.addRepoFlag(cmd)
	cmd.Flags().BoolVar(&whole, "whole", false, "revert the entire change, not only its pins")
	cmd.Flags().StringVar(&only, "only", "", "put back just the component of this `name`")
	return cmd
}

func (c *cli) revert(ctx context.Context, revision string, whole bool, only string) error {
	repo, err := c.Repository(ctx)
	if err != nil {
		return err
	}
	commit, err := repo.Resolve(ctx, strings.TrimSpace(revision))
	if err != nil {
		return err
	}
	var revert gitops.Revert
	if whole {
		revert, err = repo.RevertWhole(ctx, repo.Tip(), commit)
	} else {
		revert, err = repo.RevertPins(ctx, repo.Tip(), gitops.Undo{Commits: []string{commit}, Only: only})
	}
	if err != nil {
		return err
	}
	if revert.Patch == "" {
		return c.explainNoRevert(commit, revert, !whole && only == "")
	}
	return c.printRevert(revert)
}

// explainNoRevert prints the skipped places, and returns the reason as an error.
func (c *cli) explainNoRevert(commit string, revert gitops.Revert, suggestWhole bool) error {
	c.warn(report.Caveats(gitops.Revert{Skipped: revert.Skipped}))
	err := fmt.Errorf("nothing is reverted of %s: %s", gitops.Short(commit), revert.Refusal)
	switch {
	case len(revert.Conflicts) > 0:
		return fmt.Errorf("%w; --whole undoes no later change, so revert those first", err)
	case suggestWhole:
		return fmt.Errorf("%w; --whole reverts the entire change", err)
	}
	return err
}

// A revertOutput is what "revert -o json" prints.
type revertOutput struct {
	Schema        int `json:"schema"`
	gitops.Revert `privacy:"own"`
}

func (c *cli) printRevert(revert gitops.Revert) error {
	if c.format != "text" {
		return present(c, revertOutput{analyser.Schema, revert}, func(o revertOutput) view { return view{o, report.Revert(o.Revert)} })
	}
	c.warn(report.Caveats(revert))
	// git needs every byte as it is. A terminal would obey some of them.
	if isTerminal(c.stdout) {
		revert.Patch = inert.Terminal(revert.MaskedPatch)
	}
	_, err := io.WriteString(c.stdout, revert.Patch)
	return err
}
