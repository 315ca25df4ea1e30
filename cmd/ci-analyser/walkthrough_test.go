package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
)

// writeBuild writes a build of the job "nightly" that ran for half an hour, and returns its folder.
func (s *shell) writeBuild(id int, started time.Time, passed bool, files map[string]string) string {
	s.t.Helper()
	all := map[string]string{
		"started.json":  fmt.Sprintf(`{"timestamp": %d}`, started.Unix()),
		"finished.json": fmt.Sprintf(`{"timestamp": %d, "passed": %t}`, started.Unix()+1800, passed),
	}
	maps.Copy(all, files)
	dir := fmt.Sprint("nightly/", id)
	for name, content := range all {
		if err := os.MkdirAll(filepath.Join(s.dir, dir, filepath.Dir(name)), 0o700); err != nil {
			s.t.Fatal(err)
		}
		s.write(filepath.Join(dir, name), content)
	}
	return filepath.Join(s.dir, dir)
}

// slowDatabase writes the incident of docs/when-it-does-not-know.md, and returns its repository.
func slowDatabase(t *testing.T, s *shell) string {
	repo := gittest.New(t)
	commit := repo.Commit("Wait for the pipeline (#212)", gittest.Files{"ci/provision.sh": "#!/bin/sh\nstart_pipeline\nwait_for_pipeline --limit 1800\n"})
	for night, took := range []string{"11m00s", "12m01s", "11m02s", "34m03s"} {
		started := time.Date(2026, time.June, 1+night, 4, 0, 0, 0, time.UTC)
		passed, minutes, result, ending := true, 15, "succeeded", "The pipeline succeeded"
		if night == 3 {
			passed, minutes, result, ending = false, 30, "failed", "ERROR: the pipeline did not finish within 1800s"
		}
		const step = "artifacts/e2e/provision/"
		s.writeBuild(101+night, started, passed, map[string]string{
			"started.json": fmt.Sprintf(`{"timestamp": %d, "repos": {"example/fleet": "main"}, "repo-commit": %q}`, started.Unix(), commit),
			"build-log.txt": fmt.Sprintf("INFO[%[1]s] Running multi-stage test e2e\nINFO[%[1]s] Running step e2e-provision.\nINFO[%s] Step e2e-provision %s after %dm0s.\n",
				started.Format(time.RFC3339), started.Add(time.Duration(minutes)*time.Minute).Format(time.RFC3339), result, minutes),
			step + "build-log.txt":                                "Starting the pipeline\nWaiting for the pipeline\n" + ending + "\n",
			step + started.Format("artifacts/apply-20060102.log"): "Applying the plan\naws_db_instance.ledger: Creating...\naws_db_instance.ledger: Creation complete after " + took + "\n",
		})
	}
	return repo.Dir
}

func TestTheWalkthroughShowsWhatTheCommandsPrint(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(root, "docs/when-it-does-not-know.md"))
	if err != nil {
		t.Fatal(err)
	}
	s := newShell(t)
	repo := slowDatabase(t, s)
	examples := regexp.MustCompile("(?m)^\\$ ci-analyser (.*)\n([^$`]*)").FindAllStringSubmatch(string(page), -1)
	if len(examples) == 0 {
		t.Fatal("the page shows no command")
	}
	for _, example := range examples {
		args := regexp.MustCompile(`'[^']*'|\S+`).FindAllString(example[1], -1)
		for i, arg := range args {
			args[i] = strings.Trim(arg, "'")
		}
		printed := strings.ReplaceAll(s.ok(append(args, "--repo", repo)...), s.dir+"/", "")
		for _, part := range regexp.MustCompile("\n|…").Split(example[2], -1) {
			holds(t, printed, strings.Join(strings.Fields(part), " "))
		}
	}
}
