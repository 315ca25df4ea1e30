package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/installed"
)

// A chartOutput is what the tests read of the chart's manifests.
type chartOutput struct {
	config    string
	container container
	claims    []string // the names of the PersistentVolumeClaims that the chart makes
	mounts    string   // the name of the one that the pod mounts
}

// renderChart runs helm template on the chart, with a values file.
func renderChart(t *testing.T, values string) chartOutput {
	t.Helper()
	helm := exec.CommandContext(t.Context(), installed.Tool(t, "helm"), "template", "bot", root+"/deploy/chart", "--values", "-", "--set", "image.repository=example")
	helm.Stdin = strings.NewReader(values)
	manifests, err := helm.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, manifests)
	}
	var r chartOutput
	for text := range strings.SplitSeq(string(manifests), "\n---\n") {
		var manifest struct {
			Kind     string
			Metadata struct{ Name string }
			Data     map[string]string
			Spec     struct {
				Job struct {
					Spec struct{ Template struct{ Spec podSpec } }
				} `yaml:"jobTemplate"`
			}
		}
		if err := yaml.Unmarshal([]byte(text), &manifest); err != nil {
			t.Fatalf("%v:\n%s", err, text)
		}
		switch manifest.Kind {
		case "ConfigMap":
			r.config = manifest.Data[defaultConfig]
		case "PersistentVolumeClaim":
			r.claims = append(r.claims, manifest.Metadata.Name)
		case "CronJob":
			pod := manifest.Spec.Job.Spec.Template.Spec
			r.container = pod.Containers[0]
			for _, volume := range pod.Volumes {
				r.mounts += volume.Claim["claimName"]
			}
		}
	}
	return r
}

type container struct {
	Image   string
	Command []string
	Env     []struct{ Name, Value string }
}

type podSpec struct {
	Containers []container
	Volumes    []struct {
		Claim map[string]string `yaml:"persistentVolumeClaim"`
	}
}

// The chart's own command runs the real binary on the chart's own configuration.
func TestTheChartOnlyReadsUntilToldToWrite(t *testing.T) {
	t.Parallel()
	installed.Tool(t, "helm")
	s := newSite(t, fx.Guilty.Tell)
	s.set("GITHUB_TOKEN="+fakegithub.Token, "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	values := fmt.Sprintf("config: {repository: %s, fork: %s, lookback: 30, jobs: [{url: %q}]}\n", fx.Repository, fakegithub.MachineUser.Fork, nightlyURL)
	for wantPulls, more := range []string{"", "write: true"} {
		r := renderChart(t, values+more)
		s.write(defaultConfig, r.config)
		pod := exec.CommandContext(t.Context(), r.container.Command[0], r.container.Command[1:]...)
		pod.Dir = s.dir
		pod.Env = s.env
		if out, err := pod.CombinedOutput(); err != nil || len(s.github.Pulls()) != wantPulls {
			t.Errorf("with %q it opens %d pull requests, and ends with %v:\n%s", more, len(s.github.Pulls()), err, out)
		}
	}
}

func TestTheChartTakesValuesAsWritten(t *testing.T) {
	r := renderChart(t, "image: {tag: 20261231}\nconfig: {branch: main}")
	if r.container.Image != "example:20261231" || strings.TrimSpace(r.config) != "branch: main" {
		t.Errorf("the image is %s, and the configuration:\n%s", r.container.Image, r.config)
	}
}

func TestTheChartsCacheVolumeIsOptional(t *testing.T) {
	for values, want := range map[string]struct {
		claims []string
		mounts string
	}{
		"write: false":                         {},
		"cacheSize: 2Gi":                       {[]string{"bot-cache"}, "bot-cache"},
		"cacheSize: 2Gi\ncacheClaimName: mine": {nil, "mine"},
	} {
		if r := renderChart(t, values); !slices.Equal(r.claims, want.claims) || r.mounts != want.mounts {
			t.Errorf("%q claims %q and mounts %q", values, r.claims, r.mounts)
		}
	}
}

// The cache must outlive a fresh install of the same source, and the workflows must save no private text.
func TestTheFoldersThatTheWorkflowsCache(t *testing.T) {
	t.Parallel()
	s := newSite(t, fx.Guilty.Tell)
	cache := t.TempDir()
	s.set("XDG_CACHE_HOME=" + cache)
	cached := func(folder string) int {
		entries, _ := os.ReadDir(filepath.Join(cache, "ci-analyser", folder))
		return len(entries)
	}
	s.configure("gcs: {credentials: key.json}\n")
	s.ok("analyse", nightlyURL)
	if cached("builds") > 0 || cached("private-builds") == 0 {
		t.Errorf("a private job leaves %d public entries and %d private ones", cached("builds"), cached("private-builds"))
	}
	s.configure("")
	s.ok("analyse", nightlyURL)
	entries := cached("builds")

	program, err := os.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	reinstalled := s.command("analyse", nightlyURL)
	reinstalled.Path = filepath.Join(t.TempDir(), "ci-analyser")
	if err := os.WriteFile(reinstalled.Path, program, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := reinstalled.Run(); err != nil || entries == 0 || cached("builds") != entries {
		t.Errorf("the cache goes from %d entries to %d, and the run ends with %v", entries, cached("builds"), err)
	}

	workflow, err := os.ReadFile(root + "/action.yml")
	if err != nil {
		t.Fatal(err)
	}
	paths := regexp.MustCompile(`~/\.cache\S*`).FindAllString(string(workflow), -1)
	slices.Sort(paths)
	if want := []string{"~/.cache/ci-analyser/builds", "~/.cache/ci-analyser/repositories"}; !slices.Equal(slices.Compact(paths), want) {
		t.Errorf("the workflow caches %q", paths)
	}
}
