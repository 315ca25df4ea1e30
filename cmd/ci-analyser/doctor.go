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
			results := []report.CheckResult{fine("configuration", c.Config.Path+" is valid")}
			checks := []func(context.Context) []report.CheckResult{
				checkGit, c.checkJobs, c.checkRepository, c.checkSources, c.checkExperiments, c.checkToken, c.checkKnown, c.checkDumps, c.checkModel,
				c.checkTracker, c.checkSlack,
			}
			for _, check := range checks {
				c.progress("checked " + results[len(results)-1].Subject)
				results = append(results, check(ctx)...)
			}
			shown := privacy.For(c.policy, outputPlace(), results)
			err := c.printOnly(view{map[string]any{"schema": analyser.Schema, "checks": shown}, report.Checkup(shown)})
			failed := list.Count(results, func(r report.CheckResult) bool { return r.Status == report.Broken })
			if failed > 0 {
				return errors.Join(err, fmt.Errorf("%s failed", prose.Count(failed, "check")))
			}
			return err
		}),
	}
}

func fine(subject, finding string) report.CheckResult {
	return report.CheckResult{Subject: subject, Status: report.Fine, Finding: finding}
}

// remark is a result that fails nothing: something is not in use, or cannot be checked.
func remark(subject, finding string) report.CheckResult {
	return report.CheckResult{Subject: subject, Status: report.Off, Finding: finding}
}

func broken(subject, finding, fix string) report.CheckResult {
	return report.CheckResult{Subject: subject, Status: report.Broken, Finding: finding, Fix: fix}
}

func checkGit(ctx context.Context) []report.CheckResult {
	const fix = "Install git 2.39 or later."
	out, err := exec.CommandContext(ctx, "git", "version").Output()
	var major, minor int
	if err == nil {
		_, err = fmt.Sscanf(string(out), "git version %d.%d", &major, &minor)
	}
	switch {
	case err != nil:
		return []report.CheckResult{broken("git", err.Error(), fix)}
	case slices.Compare([]int{major, minor}, []int{2, 39}) < 0:
		return []report.CheckResult{broken("git", strings.TrimSpace(string(out))+" is too old", fix)}
	}
	return []report.CheckResult{fine("git", fmt.Sprintf("version %d.%d", major, minor))}
}

func (c *cli) checkJobs(ctx context.Context) []report.CheckResult {
	if len(c.Config.Jobs) == 0 {
		return []report.CheckResult{broken("jobs", "none is configured", "Add one under jobs, with its url.")}
	}
	var results []report.CheckResult
	for i, job := range c.Config.Jobs {
		subject := fmt.Sprint("job ", i+1)
		for _, address := range job.Addresses() {
			folder, build, err := newestBuild(ctx, c.Analyser.Prow, address, c.now)
			// A folder that does not exist is refused as an address. Addresses in buckets were checked with the configuration.
			isEmpty := errors.Is(err, prow.ErrNoBuilds) || errors.Is(err, prow.ErrAddress)
			switch {
			case isEmpty && address != job.URL:
				results = append(results, remark(subject, "its former address "+address+" has no builds left; unless that is mistyped, it can be removed"))
			case err != nil:
				results = append(results, broken(subject, err.Error(), "Copy the address from the job's history page in Prow."))
			default:
				results = append(results, fine(subject, fmt.Sprintf("%s; its newest build, of %s, has the result %s", folder.Name, build.Started.Format("2 Jan 2006"), build.Result)))
			}
		}
	}
	return results
}

// checkRepository fetches the repository, and checks that each job's paths match files in it.
func (c *cli) checkRepository(ctx context.Context) []report.CheckResult {
	if c.Analyser.Repository == nil {
		return []report.CheckResult{remark("repository", "none is configured, so no revert can be proposed")}
	}
	var files []string
	repo, err := c.Analyser.Repository(ctx)
	if err == nil {
		files, err = repo.Files(ctx, repo.Tip())
	}
	if err != nil {
		return []report.CheckResult{broken("repository", err.Error(), "Check repository, branch and clone_url. A private repository needs GITHUB_TOKEN.")}
	}
	results := []report.CheckResult{fine("repository", fmt.Sprintf("%s is at %s, with %s", repo.Branch(), gitops.Short(repo.Tip()), prose.Count(len(files), "file")))}
	for i, job := range c.Config.Jobs {
		for _, pattern := range job.Paths {
			results = append(results, checkPath(fmt.Sprint("paths of job ", i+1), pattern, files))
		}
	}
	return results
}

func checkPath(subject, pattern string, files []string) report.CheckResult {
	matches := list.Where(files, func(file string) bool { return suspect.Deploys([]string{pattern}, file) })
	if len(matches) == 0 {
		return broken(subject, pattern+" matches no file, documentation aside", "Write it from the repository's root, in the same letter case, as in argocd/**.")
	}
	return fine(subject, fmt.Sprintf("%s matches %s", pattern, prose.Count(len(matches), "file")))
}

// checkSources fetches each of the other repositories.
func (c *cli) checkSources(ctx context.Context) []report.CheckResult {
	var results []report.CheckResult
	for i, entry := range c.Config.Sources {
		subject := fmt.Sprint("source ", i+1)
		if _, err := c.Finder.Open(ctx, entry.Repository); err != nil {
			results = append(results, broken(subject, err.Error(), "Check its repository and clone_url. A private repository needs GITHUB_TOKEN."))
			continue
		}
		results = append(results, fine(subject, entry.Repository+" can be read"))
	}
	return results
}

// checkExperiments checks that some job has a presubmit to bisect with.
func (c *cli) checkExperiments(context.Context) []report.CheckResult {
	hasPresubmit := slices.ContainsFunc(c.Config.Jobs, func(job history.Job) bool { return job.Presubmit != "" })
	if c.Config.Experiments == 0 || hasPresubmit {
		return nil
	}
	return []report.CheckResult{broken("experiments", "no job has a presubmit to run them with", "Set a job's presubmit, or remove experiments.")}
}

func (c *cli) checkModel(ctx context.Context) []report.CheckResult {
	if c.Config.Model == nil {
		return []report.CheckResult{remark("model", "none is configured, so nothing is sent to one")}
	}
	if err := c.Investigator.Model.Check(ctx); err != nil {
		return []report.CheckResult{broken("model", err.Error(), "See docs/configuration.md#the-model, or remove model.")}
	}
	return []report.CheckResult{fine("model", c.Config.Model.Name+" was sent one small request, with no evidence in it, and made the tool call that it asked for")}
}
