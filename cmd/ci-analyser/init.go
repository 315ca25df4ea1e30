package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"
	"time"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/prow/gcs"
	"github.com/ci-analyser/ci-analyser/report"
)

//go:embed init.yaml.tmpl
var starterConfig string

// A starter is what one job's address tells about a configuration.
type starter struct {
	URL, Repository, Branch string
	Closed                  bool // to anonymous readers
}

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init URL",
		Short:   "Write a configuration from one job's address",
		Example: `  ci-analyser init https://prow.example.com/job-history/gs/BUCKET/logs/JOB`,
		Args:    needs("the address of a Prow job, or of any of its builds"),
		RunE: a.do(func(ctx context.Context, args []string) error {
			path := cmp.Or(a.configPath, defaultConfig)
			exists := fmt.Errorf("%s exists already, and is left as it is; add the job to it, or name a new file with --config", path)
			if _, err := os.Lstat(path); err == nil {
				return exists
			}
			s, err := a.survey(ctx, args[0])
			if s.Closed = errors.Is(err, fs.ErrPermission) && s.URL != ""; s.Closed {
				a.warn(report.Note(report.Say("%s.", err)))
			} else if err != nil {
				return err
			}
			var content strings.Builder
			if err := template.Must(template.New("").Parse(starterConfig)).Execute(&content, s); err != nil {
				return err
			}
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, fs.ErrExist) {
				return exists
			} else if err != nil {
				return err
			}
			if _, err := file.WriteString(content.String()); errors.Join(err, file.Close()) != nil {
				return errors.Join(fmt.Errorf("could not write %s", path), os.Remove(path))
			}
			next := report.Say("The job's builds name %s; change repository if its GitOps repository is another.", s.Repository)
			if s.Repository == "" {
				next = report.Say("Set repository in it: the job's builds did not name one.")
			}
			return a.printOnly(view{map[string]any{"schema": analyser.Schema, "path": path}, report.Note(report.Say("Wrote %s. %s", path, next),
				report.Say("Next, 'ci-analyser doctor' checks it, and 'ci-analyser backtest' shows what the bot would have done so far."))})
		}),
	}
}

// survey reads the newest build of target's job, anonymously.
func (a *app) survey(ctx context.Context, target string) (starter, error) {
	client := prow.Client{Dial: gcs.New("").Bucket}
	job, _, err := client.Resolve(ctx, target)
	if err != nil {
		return starter{}, err
	}
	s := starter{URL: job.Location()}
	if address := job.Address(); address.Deck != "" {
		s.URL = address.Deck + "/job-history/gs/" + address.Bucket + "/" + address.JobDir
	} else if dir, _ := filepath.Abs(filepath.Dir(a.configPath)); address.Bucket == "" && strings.HasPrefix(s.URL, dir+"/") {
		s.URL = strings.TrimPrefix(s.URL, dir+"/")
	}
	build, err := newestBuild(ctx, job, a.now)
	if ownerAndName.MatchString(build.Repository) {
		s.Repository, s.Branch = build.Repository, build.Branch
	}
	return s, err
}

func newestBuild(ctx context.Context, job prow.Job, now time.Time) (prow.Build, error) {
	ids, err := job.IDs(ctx, now, 1)
	if err != nil {
		return prow.Build{}, err
	}
	return job.Build(ctx, ids[len(ids)-1])
}
