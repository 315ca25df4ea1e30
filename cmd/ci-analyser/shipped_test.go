package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
)

// blocks returns a document's fenced blocks in one language.
func blocks(t *testing.T, path, language string) (found []string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(content), -1) {
		found = append(found, match[1])
	}
	return found
}

func TestEveryConfigurationInTheDocsLoads(t *testing.T) {
	pages, _ := filepath.Glob(root + "/docs/*.md")
	loaded := 0
	for _, page := range append(pages, root+"/README.md") {
		for _, example := range blocks(t, page, "yaml") {
			s := newShell(t)
			s.write(defaultConfig, example)
			s.ok("timeline", "-")
			loaded++
		}
	}
	if loaded < 3 {
		t.Errorf("only %d examples were found", loaded)
	}
}

func TestTheREADMEShowsRealOutput(t *testing.T) {
	if sample, output := blocks(t, root+"/README.md", "text")[0], newShell(t).ok("demo", "guilty"); !strings.HasPrefix(output, sample) {
		t.Errorf("the README shows:\n%s\nbut the demo prints:\n%s", sample, output)
	}
}

// The chart's own command runs the real binary on the chart's own configuration.
func TestTheChartOnlyReadsUntilToldToWrite(t *testing.T) {
	helm := rig.Tool(t, "helm")
	s := newSite(t, fx.Guilty.Tell)
	s.set("GITHUB_TOKEN="+fakegithub.Token, "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	for pulls, settings := range []string{"", ",write=true"} {
		manifests, err := exec.CommandContext(t.Context(), helm, "template", "bot", root+"/deploy/chart", "--set",
			"image.repository=example,config.lookback=30,config.fork="+fakegithub.MachineUser.Fork+",config.jobs[0].url="+nightlyURL+settings).Output()
		if err != nil {
			t.Fatal(err)
		}
		var configMap struct{ Data map[string]string }
		var cronJob struct {
			Spec struct {
				Job struct {
					Spec struct {
						Template struct {
							Spec struct{ Containers []struct{ Command []string } }
						}
					}
				} `yaml:"jobTemplate"`
			}
		}
		decoder := yaml.NewDecoder(bytes.NewReader(manifests))
		if decoder.Decode(&configMap) != nil || decoder.Decode(&cronJob) != nil {
			t.Fatalf("the chart renders:\n%s", manifests)
		}
		s.write(defaultConfig, configMap.Data[defaultConfig])
		command := cronJob.Spec.Job.Spec.Template.Spec.Containers[0].Command
		pod := exec.CommandContext(t.Context(), command[0], command[1:]...)
		pod.Dir, pod.Env = s.dir, s.env
		if out, err := pod.CombinedOutput(); err != nil || len(s.github.Pulls()) != pulls {
			t.Errorf("with %q it opens %d pull requests, and ends with %v:\n%s", settings, len(s.github.Pulls()), err, out)
		}
	}
}
