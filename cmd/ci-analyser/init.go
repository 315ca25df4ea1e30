package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/app"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/report"
)

//go:embed init.yaml.tmpl
var starterTemplate string

func (c *cli) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init URL...",
		Short: "Write a configuration from the addresses of one or more jobs",
		Long: `Write a configuration from the addresses of one or more jobs, or of any of their builds.

The repository's other periodics, its presubmits, and the registries, other
repositories and buckets of dumps that its jobs use are offered as comments in the file.`,
		Example: `  ci-analyser init https://prow.example.com/job-history/gs/BUCKET/logs/JOB
  ci-analyser init gs://BUCKET/logs/JOB gs://BUCKET/logs/OTHER-JOB`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("init takes the address of a Prow job, or of any of its builds")
			}
			return nil
		},
		RunE: c.do(func(ctx context.Context, targets []string) error {
			path := cmp.Or(c.configPath, app.DefaultConfig)
			if _, err := os.Lstat(path); err == nil {
				return configExists(path)
			}
			s, err := c.survey(ctx, targets)
			if err != nil {
				return err
			}
			var content strings.Builder
			if err := template.Must(template.New("").Parse(starterTemplate)).Execute(&content, s); err != nil {
				return err
			}
			if err := writeNewConfig(path, content.String()); err != nil {
				return err
			}
			return c.printOnly(view{map[string]any{"schema": analyser.Schema, "path": path}, s.summary(path)})
		}),
	}
}

func configExists(path string) error {
	return fmt.Errorf("%s exists already, and is left as it is; add the job to it, or name a new file with --config", path)
}

// writeNewConfig creates a file, whole or not at all. It never overwrites one.
func writeNewConfig(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return configExists(path)
	} else if err != nil {
		return err
	}
	_, writeErr := file.WriteString(content)
	if err := errors.Join(writeErr, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// summary tells the user what was written, and what is left to decide.
func (s starter) summary(path string) report.Document {
	wrote := report.Say("Wrote %s, with %s.", path, prose.Count(len(s.Jobs), "job"))
	if s.Repository == "" {
		wrote = report.Say("%s Set repository in it: the builds did not name one.", wrote)
	} else {
		wrote = report.Say("%s The builds name %s; change repository if the GitOps repository is another.", wrote, s.Repository)
	}
	paragraphs := []report.Line{wrote}
	if s.TitlePrefix != "" {
		paragraphs = append(paragraphs, report.Say("Recent pull requests have Jira keys in their titles, so it sets title_prefix to %s.", fmt.Sprintf("%q", s.TitlePrefix)))
	}
	var offers []string
	offer := func(n int, text string) {
		if n > 0 {
			offers = append(offers, text)
		}
	}
	offer(len(s.OtherJobs), prose.Count(len(s.OtherJobs), "other periodic"))
	offer(len(s.Presubmits), prose.Count(len(s.Presubmits), "presubmit"))
	offer(len(s.Registries), "the registries of the deployed images")
	offer(len(s.Sources), "the other repositories that the jobs use")
	offer(len(s.DumpBuckets), prose.Count(len(s.DumpBuckets), "bucket")+" of cluster dumps")
	if len(offers) > 0 {
		paragraphs = append(paragraphs, report.Say("It offers %s as comments; remove the # from those that you want.", prose.List(offers)))
	}
	next := report.Say("Next, 'ci-analyser doctor' checks it, and 'ci-analyser backtest' shows what the bot would have done so far.")
	return report.Note(append(paragraphs, next)...)
}
