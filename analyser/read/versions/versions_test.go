package versions

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/logstest"
)

func newPatterns(t testing.TB, more ...Pattern) *Patterns {
	t.Helper()
	patterns, err := NewPatterns(more)
	if err != nil {
		t.Fatal(err)
	}
	return patterns
}

// read scans a log through the prefilter, as the product does.
func read(t testing.TB, log string, more ...Pattern) (found []Version, truncated bool) {
	t.Helper()
	patterns := newPatterns(t, more...)
	reader := patterns.NewReader("build-log.txt")
	logs.Scan(strings.NewReader(log), logs.NewPrefilter(patterns.Literals()), reader)
	return reader.Close()
}

func describe(found []Version) string {
	var parts []string
	for _, v := range found {
		parts = append(parts, fmt.Sprintf("%s %s %s", v.Kind, v.Name, v.Version))
	}
	return strings.Join(parts, "; ")
}

var samples = []struct{ log, want string }{
	{"- Installing example/dns v3.4.1...\n- Installed example/dns v3.4.1 (signed by a partner)", "Terraform provider example/dns 3.4.1"},
	{"- Using previously-installed example/dns v3.4.1", "Terraform provider example/dns 3.4.1"},
	{"- Using example/dns v3.4.1 from the shared cache directory", "Terraform provider example/dns 3.4.1"},
	{"Downloading modules.example.com/example/vpc/aws 5.8.1 for network...", "Terraform module example/vpc/aws 5.8.1"},
	{"Pulled: charts.example.com/stable/cert-watcher:v1.15.0", "Helm chart cert-watcher 1.15.0"},
	{"install.go:231: [debug] CHART PATH: /cache/helm/cert-watcher-1.15.0-rc.1.tgz", "Helm chart cert-watcher 1.15.0-rc.1"},
	{"CHART: cert-watcher-1.15.0", "Helm chart cert-watcher 1.15.0"},
	{"certs\tcerts\t1\t2026-09-01 04:10:00 +0000 UTC\tdeployed\tcert-watcher-v1.15.0\tv1.15.0", "Helm chart cert-watcher 1.15.0"},
	{"Successfully installed PyYAML-6.0.2 python-dateutil-2.9.0.post0", "Python package PyYAML 6.0.2; Python package python-dateutil 2.9.0.post0"},
	{"Requirement already satisfied: six>=1.5 in /venv/lib (from python-dateutil) (1.16.0)", "Python package six 1.16.0"},
	{"Installed 2 packages in 9ms\n - six==1.15.0\n + six==1.16.0\n + idna==3.7\ndone\n + later==1.0", "Python package six 1.16.0; Python package idna 3.7"},
	{"├── @example/client@2.0.1\n└─ left-pad@1.3.0", "npm package @example/client 2.0.1; npm package left-pad 1.3.0"},
	{"+-- chalk@5.3.0\n`-- left-pad@1.3.0", "npm package chalk 5.3.0; npm package left-pad 1.3.0"},
	{"npm http fetch GET 200 https://npm.example.com/@example/client/-/client-2.0.1.tgz 45ms", "npm package @example/client 2.0.1"},
	{"devDependencies:\n+ typescript 5.5.4", "npm package typescript 5.5.4"},
	{"go: downloading example.com/paging/v2 v2.1.0", "Go module example.com/paging/v2 2.1.0"},
	{"  Upgrading  : openssl-libs-1:3.2.2-6.el9.x86_64   1/2\n  Cleanup    : openssl-libs-1:3.0.7-1.el9.x86_64   2/2", "RPM package openssl-libs 3.2.2-6.el9"},
	{"[3/9] Installing tzdata-0:2026a-1.fc44.noarch 100% | 1 MiB/s", "RPM package tzdata 2026a-1.fc44"},
	{"Installing: jq;1.6-17.el9;x86_64;baseos", "RPM package jq 1.6-17.el9"},
	{"git version 2.39.5\ngo version go1.26.0 linux/amd64", "tool git 2.39.5; tool go 1.26.0"},
	{"Docker version 24.0.7, build 1a2b3c4", "tool Docker 24.0.7"},
	{"Terraform v1.9.5\nClient Version: v1.31.0\nClient Version: 4.22.1", "tool terraform 1.9.5; tool kubectl 1.31.0; tool oc 4.22.1"},
	{`version.BuildInfo{Version:"v3.15.4", GitTreeState:"clean"}`, "tool helm 3.15.4"},
	{"aws-cli/2.17.0 Python/3.11.8 Linux/6.1\nPython 3.12.4", "tool aws-cli 2.17.0; tool python 3.12.4"},

	{`- Finding example/dns versions matching ">= 3.0.0"...`, ""},
	{"cluster version 4.22.1 is not ready", ""},
	{"ci-operator version v20260901-1a2b3c4", ""},
	{`"version": "1.2.3"`, ""},
}

func TestReadsEachKindOfLineBehindEveryLayer(t *testing.T) {
	plain := []logstest.Layer{{Name: "plain", Wrap: func(text string) string { return text }}}
	patterns := newPatterns(t)
	prefilter := logs.NewPrefilter(patterns.Literals())
	for _, layer := range slices.Concat(plain, logstest.Carriers, logstest.Headers, logstest.Files) {
		for _, sample := range samples {
			reader := patterns.NewReader("build-log.txt")
			logs.Scan(strings.NewReader(layer.Wrap(sample.log+"\n")), prefilter, reader)
			if found, _ := reader.Close(); describe(found) != sample.want {
				t.Errorf("%s: %q gives %q, want %q", layer.Name, sample.log, describe(found), sample.want)
			}
		}
	}
}

func TestKeepsTheFirstMention(t *testing.T) {
	found, _ := read(t, "starting\ngit version 2.39.5\ngit version 2.39.5\n")
	want := []Version{{Kind: "tool", Name: "git", Version: "2.39.5", Path: "build-log.txt", Line: 2}}
	if diff := cmp.Diff(want, found); diff != "" {
		t.Error(diff)
	}
}

func TestAConfigurationAddsPatterns(t *testing.T) {
	found, _ := read(t, "Booting image ami-0a1b2c\nUnpacking jq (1.7.1-3) ...\n",
		Pattern{Kind: " machine image ", Name: "node", Pattern: "^Booting image (?P<version>ami-\\w+)\n"},
		Pattern{Kind: "Debian package", Pattern: `Unpacking (?P<name>\S+) \((?P<version>\S+)\)`})
	if want := "machine image node ami-0a1b2c; Debian package jq 1.7.1-3"; describe(found) != want {
		t.Errorf("got %q, want %q", describe(found), want)
	}
}

func TestRefusesAPatternThatCannotWork(t *testing.T) {
	for want, pattern := range map[string]Pattern{
		"missing closing )":     {Pattern: `Using (?P<version>`},
		"(?P<version>…)":        {Name: "x", Pattern: `Using \d+`},
		"give a name":           {Pattern: `Using (?P<version>\d+)`},
		"four plain characters": {Pattern: `(?P<name>\w+) (?P<version>\d+)`},
		"not both":              {Name: "x", Pattern: `(?P<version>\d+)`, Contains: "Using", Follows: "Tools:"},
	} {
		if _, err := NewPatterns([]Pattern{pattern}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error with %q", pattern, err, want)
		}
	}
}

func TestStopsAtTheLimit(t *testing.T) {
	var log strings.Builder
	for i := range MaxVersions + 1 {
		fmt.Fprintf(&log, "go: downloading example.com/m%d v1.0.0\n", i)
	}
	found, truncated := read(t, log.String())
	if len(found) != MaxVersions || !truncated {
		t.Errorf("kept %d, truncated %t", len(found), truncated)
	}
	if merged, truncated := Merge(append(found, found...)); len(merged) != MaxVersions || truncated {
		t.Errorf("repeats: kept %d, truncated %t", len(merged), truncated)
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct{ name, earlier, later, want string }{
		{"moved", "a 1.0,b 2.0", "a 1.0,b 2.1", "b 2.0 2.1"},
		{"the failed build stopped early", "a 1.0,a 2.0,b 2.0", "a 1.0", ""},
		{"only the failed build names it", "a 1.0", "a 1.0,debugger 3.0", ""},
		{"one of two versions moved", "a 5.9,a 6.1", "a 5.9,a 6.2", "a 6.1 6.2"},
	} {
		list := func(text string) []Version {
			found, _ := read(t, strings.ReplaceAll(strings.ReplaceAll(text, " ", " version "), ",", "\n"))
			return found
		}
		var got []string
		for _, d := range Compare(list(c.earlier), list(c.later)) {
			got = append(got, d.After.Name, d.Before.Version, d.After.Version)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.log)
	}
	patterns := newPatterns(f)
	prefilter := logs.NewPrefilter(patterns.Literals())
	f.Fuzz(func(t *testing.T, log string) {
		reader := patterns.NewReader("build-log.txt")
		logs.Scan(strings.NewReader(log), prefilter, reader)
		found, _ := reader.Close()
		for _, v := range found {
			if !isField(v.Name) || !isField(v.Version) || strings.ContainsAny(v.Name+v.Version, " \n\x1b") {
				t.Errorf("kept %+v", v)
			}
		}
		if differences := Compare(found, found); len(differences) > 0 {
			t.Errorf("a build differs from itself: %+v", differences)
		}
	})
}
