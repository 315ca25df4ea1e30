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
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/report"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration, the jobs and each credential, writing nothing",
		Example: `  ci-analyser doctor
  GITHUB_TOKEN=... ci-analyser doctor --config team.yaml`,
		Args: cobra.NoArgs,
		RunE: a.configured(func(ctx context.Context, _ []string) error {
			if a.config.path == "" {
				return usagef("there is no %s here; write one with 'ci-analyser init URL'", defaultConfig)
			}
			d := &doctor{app: a}
			d.note("configuration", report.Fine, a.config.path+" is valid")
			for _, examine := range []func(context.Context){d.git, d.jobs, d.paths, d.github, d.model} {
				examine(ctx)
			}
			err := a.printOnly(view{map[string]any{"schema": analyser.Schema, "checks": d.findings}, report.Checkup(d.findings)})
			if n := len(slices.DeleteFunc(d.findings, func(f report.Diagnosis) bool { return f.Status != report.Broken })); n > 0 {
				return errors.Join(err, fmt.Errorf("%s failed", prose.Count(n, "check")))
			}
			return err
		}),
	}
}

type doctor struct {
	*app
	findings []report.Diagnosis
}

func (d *doctor) note(subject, status, finding string) {
	d.progress("checked " + subject)
	d.findings = append(d.findings, report.Diagnosis{Subject: subject, Status: status, Finding: finding})
}

func (d *doctor) fail(subject string, problem any, fix string) {
	d.findings = append(d.findings, report.Diagnosis{Subject: subject, Status: report.Broken, Finding: fmt.Sprint(problem), Fix: fix})
}

func (d *doctor) git(ctx context.Context) {
	const fix = "Install git 2.39 or later."
	out, err := exec.CommandContext(ctx, "git", "version").Output()
	var major, minor int
	if err == nil {
		_, err = fmt.Sscanf(string(out), "git version %d.%d", &major, &minor)
	}
	switch {
	case err != nil:
		d.fail("git", err, fix)
	case slices.Compare([]int{major, minor}, []int{2, 39}) < 0:
		d.fail("git", strings.TrimSpace(string(out))+" is too old", fix)
	default:
		d.note("git", report.Fine, fmt.Sprintf("version %d.%d", major, minor))
	}
}

func (d *doctor) jobs(ctx context.Context) {
	if len(d.config.Jobs) == 0 {
		d.fail("jobs", "none is configured", "Add one under jobs, with its url.")
	}
	for i, job := range d.config.Jobs {
		for _, address := range job.Addresses() {
			subject := fmt.Sprint("job ", i+1)
			folder, _, err := d.analyser.Prow.Resolve(ctx, address)
			var build prow.Build
			if err == nil {
				build, err = newestBuild(ctx, folder, d.now)
			}
			if err != nil {
				d.fail(subject, err, "Copy the address from the job's history page in Prow.")
				continue
			}
			d.note(subject, report.Fine, fmt.Sprintf("%s; its newest build, of %s, is %s", folder.Name, build.Started.Format("2 Jan 2006"), build.Result))
		}
	}
}

func (d *doctor) paths(ctx context.Context) {
	if d.analyser.Repository == nil {
		d.note("repository", report.Off, "none is configured, so no revert can be proposed")
		return
	}
	var files []string
	repo, err := d.analyser.Repository(ctx)
	if err == nil {
		files, err = repo.Files(ctx, repo.Tip())
	}
	if err != nil {
		d.fail("repository", err, "Check repository, branch and clone_url. A private repository needs GITHUB_TOKEN.")
		return
	}
	d.note("repository", report.Fine, fmt.Sprintf("%s is at %s, with %s", repo.Branch(), gitops.Short(repo.Tip()), prose.Count(len(files), "file")))
	for i, job := range d.config.Jobs {
		for _, pattern := range job.Paths {
			subject := fmt.Sprint("paths of job ", i+1)
			if n := len(slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !verdict.Deploys([]string{pattern}, file) })); n > 0 {
				d.note(subject, report.Fine, fmt.Sprintf("%s matches %s", pattern, prose.Count(n, "file")))
			} else {
				d.fail(subject, pattern+" matches no file, documentation aside", "Write it from the repository's root, in the same letter case, as in argocd/**.")
			}
		}
	}
}

func (d *doctor) github(ctx context.Context) {
	if d.config.Repository == "" {
		return
	}
	if d.secrets.github == "" {
		d.note("token", report.Off, "GITHUB_TOKEN is not set, which is enough for everything but --write")
		return
	}
	client, err := d.connect(ctx)
	var login string
	if err == nil {
		login, err = client.Login(ctx, d.config.Login)
	}
	if err != nil {
		d.fail("token", err, "Set GITHUB_TOKEN to a token for that repository; on GitHub Enterprise, set GITHUB_API_URL and GITHUB_SERVER_URL too.")
		return
	}
	d.note("token", report.Fine, "it acts as "+login)
	d.pushing(ctx, client, login)
}

func (d *doctor) pushing(ctx context.Context, client *github.Client, login string) {
	subject, name, fix := "push access", client.Name(), "Fork the repository as "+login+" and set fork, or give that account write access."
	if d.config.Fork != "" {
		subject, name, fix = "fork", d.config.Fork, "Fork "+client.Name()+" as "+login+", and set fork to the result."
	}
	switch target, err := client.Repository(ctx, name); {
	case err != nil:
		d.fail(subject, err, fix)
	case d.config.Fork != "" && !strings.EqualFold(target.Parent, client.Name()):
		d.fail(subject, name+" is not a fork of "+client.Name(), fix)
	case target.CanPush == nil:
		d.note(subject, report.Off, "GitHub does not show this token's rights; it needs to write contents and pull requests")
	case !*target.CanPush:
		d.fail(subject, login+" cannot push to "+name, fix)
	default:
		d.note(subject, report.Fine, login+" can push to "+name)
	}
}

func (d *doctor) model(ctx context.Context) {
	if d.config.Model == nil {
		d.note("model", report.Off, "none is configured, so nothing is sent to one")
	} else if err := d.config.Model.Check(ctx); err != nil {
		d.fail("model", err, "Set OPENAI_BASE_URL, ending in /v1, and OPENAI_API_KEY; or remove model.")
	} else {
		d.note("model", report.Fine, "its endpoint answers")
	}
}
