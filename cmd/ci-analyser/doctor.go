package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/app"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/report"
)

func (c *cli) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration, the jobs and each credential, writing nothing",
		Example: `  ci-analyser doctor
  GITHUB_TOKEN=... ci-analyser doctor --config team.yaml`,
		Args: cobra.NoArgs,
		RunE: c.configured(func(ctx context.Context, _ []string) error {
			if c.Config.Path == "" {
				return usagef("there is no %s here; write one with 'ci-analyser init URL'", app.DefaultConfig)
			}
			diagnoses := []report.Diagnosis{fine("configuration", c.Config.Path+" is valid")}
			checks := []func(context.Context) []report.Diagnosis{
				checkGit, c.checkJobs, c.checkRepository, c.checkSources, c.checkExperiments, c.checkToken, c.checkKnown, c.checkDumps, c.checkModel,
				c.checkTracker, c.checkSlack,
			}
			for _, check := range checks {
				c.progress("checked " + diagnoses[len(diagnoses)-1].Subject)
				diagnoses = append(diagnoses, check(ctx)...)
			}
			shown := privacy.For(c.policy, outputPlace(), diagnoses)
			err := c.printOnly(view{map[string]any{"schema": analyser.Schema, "checks": shown}, report.Checkup(shown)})
			failed := slices.DeleteFunc(diagnoses, func(d report.Diagnosis) bool { return d.Status != report.Broken })
			if len(failed) > 0 {
				return errors.Join(err, fmt.Errorf("%s failed", prose.Count(len(failed), "check")))
			}
			return err
		}),
	}
}

func fine(subject, finding string) report.Diagnosis {
	return report.Diagnosis{Subject: subject, Status: report.Fine, Finding: finding}
}

// remark is a diagnosis that fails nothing: something is not in use, or cannot be checked.
func remark(subject, finding string) report.Diagnosis {
	return report.Diagnosis{Subject: subject, Status: report.Off, Finding: finding}
}

func broken(subject, finding, fix string) report.Diagnosis {
	return report.Diagnosis{Subject: subject, Status: report.Broken, Finding: finding, Fix: fix}
}

func checkGit(ctx context.Context) []report.Diagnosis {
	const fix = "Install git 2.39 or later."
	out, err := exec.CommandContext(ctx, "git", "version").Output()
	var major, minor int
	if err == nil {
		_, err = fmt.Sscanf(string(out), "git version %d.%d", &major, &minor)
	}
	switch {
	case err != nil:
		return []report.Diagnosis{broken("git", err.Error(), fix)}
	case slices.Compare([]int{major, minor}, []int{2, 39}) < 0:
		return []report.Diagnosis{broken("git", strings.TrimSpace(string(out))+" is too old", fix)}
	}
	return []report.Diagnosis{fine("git", fmt.Sprintf("version %d.%d", major, minor))}
}

func (c *cli) checkJobs(ctx context.Context) []report.Diagnosis {
	if len(c.Config.Jobs) == 0 {
		return []report.Diagnosis{broken("jobs", "none is configured", "Add one under jobs, with its url.")}
	}
	var diagnoses []report.Diagnosis
	for i, job := range c.Config.Jobs {
		subject := fmt.Sprint("job ", i+1)
		for _, address := range job.Addresses() {
			folder, build, err := newestBuild(ctx, c.Analyser.Prow, address, c.now)
			// A folder that does not exist is refused as an address. Addresses in buckets were checked with the configuration.
			isEmpty := errors.Is(err, prow.ErrNoBuilds) || errors.Is(err, prow.ErrAddress)
			switch {
			case isEmpty && address != job.URL:
				diagnoses = append(diagnoses, remark(subject, "its former address "+address+" has no builds left; unless that is mistyped, it can be removed"))
			case err != nil:
				diagnoses = append(diagnoses, broken(subject, err.Error(), "Copy the address from the job's history page in Prow."))
			default:
				diagnoses = append(diagnoses, fine(subject, fmt.Sprintf("%s; its newest build, of %s, has the result %s", folder.Name, build.Started.Format("2 Jan 2006"), build.Result)))
			}
		}
	}
	return diagnoses
}

// checkRepository fetches the repository, and checks that each job's paths match files in it.
func (c *cli) checkRepository(ctx context.Context) []report.Diagnosis {
	if c.Analyser.Repository == nil {
		return []report.Diagnosis{remark("repository", "none is configured, so no revert can be proposed")}
	}
	var files []string
	repo, err := c.Analyser.Repository(ctx)
	if err == nil {
		files, err = repo.Files(ctx, repo.Tip())
	}
	if err != nil {
		return []report.Diagnosis{broken("repository", err.Error(), "Check repository, branch and clone_url. A private repository needs GITHUB_TOKEN.")}
	}
	diagnoses := []report.Diagnosis{fine("repository", fmt.Sprintf("%s is at %s, with %s", repo.Branch(), gitops.Short(repo.Tip()), prose.Count(len(files), "file")))}
	for i, job := range c.Config.Jobs {
		for _, pattern := range job.Paths {
			diagnoses = append(diagnoses, checkPath(fmt.Sprint("paths of job ", i+1), pattern, files))
		}
	}
	return diagnoses
}

func checkPath(subject, pattern string, files []string) report.Diagnosis {
	matches := list.Where(files, func(file string) bool { return suspect.Deploys([]string{pattern}, file) })
	if len(matches) == 0 {
		return broken(subject, pattern+" matches no file, documentation aside", "Write it from the repository's root, in the same letter case, as in argocd/**.")
	}
	return fine(subject, fmt.Sprintf("%s matches %s", pattern, prose.Count(len(matches), "file")))
}

// checkSources fetches each of the other repositories.
func (c *cli) checkSources(ctx context.Context) []report.Diagnosis {
	var diagnoses []report.Diagnosis
	for i, entry := range c.Config.Sources {
		subject := fmt.Sprint("source ", i+1)
		if err := c.Finder.Check(ctx, entry); err != nil {
			diagnoses = append(diagnoses, broken(subject, err.Error(), "Check its repository and clone_url. A private repository needs GITHUB_TOKEN."))
			continue
		}
		diagnoses = append(diagnoses, fine(subject, entry.Repository+" can be read"))
	}
	return diagnoses
}

// checkExperiments checks that some job has a presubmit to bisect with.
func (c *cli) checkExperiments(context.Context) []report.Diagnosis {
	hasPresubmit := slices.ContainsFunc(c.Config.Jobs, func(job history.Job) bool { return job.Presubmit != "" })
	if c.Config.Experiments == 0 || hasPresubmit {
		return nil
	}
	return []report.Diagnosis{broken("experiments", "no job has a presubmit to run them with", "Set a job's presubmit, or remove experiments.")}
}

// checkToken checks whose the token is, what it may do, and whether that account can push.
func (c *cli) checkToken(ctx context.Context) []report.Diagnosis {
	if c.Config.Repository == "" {
		return nil
	}
	if c.Secrets.GitHub == "" {
		return []report.Diagnosis{remark("token", "GITHUB_TOKEN is not set, which is enough for everything but --write")}
	}
	client, err := c.Connect(ctx)
	var login string
	if err == nil {
		login, err = client.Login(ctx, c.Config.Login)
	}
	if err != nil {
		return []report.Diagnosis{broken("token", err.Error(), "Set GITHUB_TOKEN to a token for that repository; on GitHub Enterprise, set GITHUB_API_URL and GITHUB_SERVER_URL too.")}
	}
	return append([]report.Diagnosis{fine("token", "it acts as "+login)}, c.checkPushing(ctx, client, login)...)
}

// checkPushing checks the rights of the account, and of the token, to where the bot pushes: its fork, or else the repository.
func (c *cli) checkPushing(ctx context.Context, client *github.Client, login string) []report.Diagnosis {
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
		return []report.Diagnosis{broken(subject, err.Error(), fix)}
	}
	diagnoses := []report.Diagnosis{checkScopes(target, hasFork)}
	switch {
	case hasFork && !strings.EqualFold(target.Parent, client.Name()):
		return append(diagnoses, broken(subject, name+" is not a fork of "+client.Name(), fix))
	case target.CanPush == nil:
		return diagnoses
	case !*target.CanPush:
		return append(diagnoses, broken(subject, login+" cannot push to "+name, fix))
	}
	return append(diagnoses, fine(subject, "the account "+login+" can push to "+name))
}

// checkScopes checks a classic token. GitHub does not show what any other kind may do.
func checkScopes(target github.Repository, hasFork bool) report.Diagnosis {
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

// checkKnown names the known entries that are overdue, or that match no recent failure.
func (c *cli) checkKnown(ctx context.Context) []report.Diagnosis {
	if len(c.Config.Known) == 0 {
		return nil
	}
	matches, err := c.Config.Known.Count(ctx, c.Analyser, defaultDays, c.now)
	var diagnoses []report.Diagnosis
	for i, entry := range c.Config.Known {
		subject := fmt.Sprint("known entry ", i+1)
		matched := fmt.Sprintf("%q matches %s of the last %d days", entry.Match, prose.Count(matches[i], "failed build"), defaultDays)
		switch {
		case matches[i] == 0 && err != nil:
			diagnoses = append(diagnoses, remark(subject, fmt.Sprintf("%q matches nothing in the builds that could be read", entry.Match)))
		case matches[i] == 0:
			diagnosis := remark(subject, fmt.Sprintf("%q matches nothing in the last %d days", entry.Match, defaultDays))
			diagnosis.Fix = "Remove it if the failure is gone and its job has passed since. Otherwise 'ci-analyser incidents' prints an entry that matches."
			diagnoses = append(diagnoses, diagnosis)
		case entry.Overdue(c.now):
			diagnoses = append(diagnoses, remark(subject, matched+", and is overdue"))
		default:
			diagnoses = append(diagnoses, fine(subject, matched))
		}
	}
	return diagnoses
}

func (c *cli) checkModel(ctx context.Context) []report.Diagnosis {
	if c.Config.Model == nil {
		return []report.Diagnosis{remark("model", "none is configured, so nothing is sent to one")}
	}
	if err := c.Investigator.Model.Check(ctx); err != nil {
		return []report.Diagnosis{broken("model", err.Error(), "See docs/configuration.md#the-model, or remove model.")}
	}
	return []report.Diagnosis{fine("model", c.Config.Model.Name+" was sent one small request, with no evidence in it, and made the tool call that it asked for")}
}
