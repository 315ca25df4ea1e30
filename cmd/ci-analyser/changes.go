package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/report"
)

func (c *cli) changesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "changes A..B",
		Short: "List the images and other versions that changed in a range of commits",
		Long: `List the pins that changed in a range of first-parent commits: images, chart
versions, git refs, Terraform modules and other deployed versions. For a pin
whose source repository is known, it also lists the commits inside the bump.

Without A the range starts at the first commit, and without B it ends at the
branch's tip. A single commit stands for itself.`,
		Example: `  ci-analyser changes main~20.. --repo OWNER/NAME
  ci-analyser changes 9db069e8 --repo ~/src/fleet-gitops -o json`,
		Args: needs("a range such as main~20..main, or one commit"),
		RunE: c.configured(func(ctx context.Context, args []string) error {
			if strings.Contains(args[0], "...") {
				return usagef("a range has two dots, as in A..B")
			}
			repo, err := c.Repository(ctx)
			if err != nil {
				return err
			}
			changes, err := changesIn(ctx, repo.Repo, strings.TrimSpace(args[0]))
			if err != nil {
				return err
			}
			c.progress("reading the commits inside bumps")
			output := changesOutput{Changes: withoutUnprinted(changes), Bumps: c.Finder.Bumps(ctx, pinsOf(changes)), origin: analyser.Origin{URL: repo.URL}}
			return present(c, output, changesOutput.view)
		}),
	}
	c.addRepoFlag(cmd)
	return cmd
}

// changesIn returns the changes in "A..B", where either end may be missing, or in one commit.
func changesIn(ctx context.Context, repo *gitops.Repo, revisions string) ([]gitops.Change, error) {
	from, to, isRange := strings.Cut(revisions, "..")
	if !isRange {
		from = revisions + "^"
		to = revisions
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

// withoutUnprinted drops the text that is not printed, which would only take time to mask.
func withoutUnprinted(changes []gitops.Change) []gitops.Change {
	return list.Map(changes, func(c gitops.Change) gitops.Change {
		if len(c.Pins) == 0 && len(c.Unreadable) == 0 {
			return gitops.Change{}
		}
		c.Files = nil
		return c
	})
}

func pinsOf(changes []gitops.Change) []gitops.PinChange {
	var pins []gitops.PinChange
	for _, c := range changes {
		pins = append(pins, c.Pins...)
	}
	return pins
}

// A changesOutput is some changes, and a bump for each of their pins.
type changesOutput struct {
	Changes []gitops.Change `privacy:"own"`
	Bumps   []suspect.Bump

	origin analyser.Origin
}

// changesJSON is what "changes -o json" prints.
type changesJSON struct {
	Schema     int             `json:"schema"`
	Changes    []pinRow        `json:"changes"`
	Unreadable []unreadableRow `json:"unreadable"`
}

// A pinRow is one changed pin, with its commit and what is known of the commits inside it.
type pinRow struct {
	gitops.Commit
	gitops.PinChange
	Range  *suspect.Range   `json:"range,omitempty"`
	Inside []innerCommitRow `json:"inside,omitempty"`
	Note   string           `json:"note,omitempty"`
}

type innerCommitRow struct {
	Repository  string `json:"repository"`
	Commit      string `json:"commit"`
	Title       string `json:"title"`
	PullRequest int    `json:"pull_request,omitempty"`
	URL         string `json:"url,omitempty"`
}

type unreadableRow struct {
	Commit string `json:"commit"`
	gitops.Unreadable
}

func (o changesOutput) view() view {
	bumps := map[gitops.PinChange]suspect.Bump{}
	for i, pin := range pinsOf(o.Changes) {
		bumps[pin] = o.Bumps[i]
	}
	data := changesJSON{Schema: analyser.Schema, Changes: []pinRow{}, Unreadable: []unreadableRow{}}
	for _, c := range o.Changes {
		for _, pin := range c.Pins {
			bump := bumps[pin]
			row := pinRow{Commit: c.Commit, PinChange: pin, Range: bump.Range, Note: bump.Note}
			for _, inner := range bump.Inside {
				row.Inside = append(row.Inside, innerCommitRow{inner.Repository, inner.ID, inner.Title, inner.PullRequest, inner.URL})
			}
			data.Changes = append(data.Changes, row)
		}
		for _, file := range c.Unreadable {
			data.Unreadable = append(data.Unreadable, unreadableRow{c.ID, file})
		}
	}
	return view{data, report.Changes(o.Changes, bumps, o.origin)}
}
