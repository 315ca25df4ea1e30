package pins_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
)

var digest = "sha256:" + strings.Repeat("a1", 32)

// A failer is a test or a property check.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// parse returns a YAML file, which must be valid.
func parse(t failer, src string) *pins.File {
	t.Helper()
	f := pins.NewFile("values.yaml", src)
	if _, err := f.Pins(); err != nil {
		t.Fatalf("%v\n%s", err, src)
	}
	return f
}

func references(f *pins.File) (refs []string) {
	for _, p := range f.Images() {
		refs = append(refs, p.Value)
	}
	return refs
}

func TestSpellings(t *testing.T) {
	for src, want := range map[string]string{
		"image: busybox":                       "busybox",
		"image: 'r.example:5000/a/b:1.10'":     "r.example:5000/a/b:1.10",
		"jobImage: a/b@" + digest:              "a/b@" + digest,
		"image: >-\n  a/b:1\n":                 "a/b:1",
		"image: !!str &main a/b:1\nx: *main":   "a/b:1",
		"a: {image: &i a/b:1}\nb: {image: *i}": "a/b:1",
		"v: &v 1.10\nimage: {tag: *v}":         ":1.10",
		"é: {naïve: 'ü\u2028', image: a/b:1}":  "a/b:1",

		"image: {registry: r.example/team, repository: b, tag: 0123}":                  "r.example/team/b:0123",
		"image: {repository: a/b, tag: '', digest: '" + digest + "'}":                  "a/b@" + digest,
		"image: {repository: a/b, tag: '1@" + digest + "'}":                            "a/b:1@" + digest,
		"image: {repository: a/b, sha: 0fe1}":                                          "a/b@0fe1",
		"image: {repository: a/b, tag: null}":                                          "a/b",
		"image: {repo: a/b, tag: 2026-06-15}":                                          "a/b:2026-06-15",
		"image: {name: a/b, tag: v1}":                                                  "a/b:v1",
		"image: {registry: r.example, image: a/b, tag: v1}":                            "r.example/a/b:v1",
		"driver: {repository: r.example/a, image: b, version: v1}":                     "r.example/a/b:v1",
		"app: {name: web, image: a/b, imageTag: v1}":                                   "a/b:v1",
		"runner: {image: a/b, repository: org/code}":                                   "a/b",
		"agent: {repository: a/b, tag: v1}":                                            "a/b:v1",
		"images: {web: {tag: v1}, db: {tag: v2}}":                                      ":v1 :v2",
		"sidecar: {digest: '" + digest + "'}":                                          "@" + digest,
		"IMAGE_TAG: v1":                                                                ":v1",
		"images: [{name: a, newName: r.example/b, newTag: v1}, {name: c, newTag: v2}]": "r.example/b:v1 c:v2",

		"env: [{name: RELATED_IMAGE_DB, value: 'db:16'}]":                                  "db:16",
		"parameters: [{name: image.repository, value: a/b}, {name: image.tag, value: v1}]": "a/b:v1",
		"- {op: replace, path: /spec/containers/0/image, value: 'web:v1'}":                 "web:v1",
		"annotations: {example.com/operator-image: 'a/b:1'}":                               "a/b:1",
		"args: ['--helper=quay.io/a/b:next', --image, 'c:1', '--set image.tag=v2']":        "quay.io/a/b:next c:1 :v2",
		"kustomize: {images: ['web=web:v1', 'db:16']}":                                     "web:v1 db:16",
		"script: |\n  # was quay.io/a/b:1\n  run docker://quay.io/a/b:2 && done\n":         "quay.io/a/b:2",
		"values: |\n  # chart\n  image:\n    tag: v1\n":                                    ":v1",
		"config.json: |\n  {\"image\": {\"repository\": \"a/b\", \"tag\": \"v1\"}}\n":      "a/b:v1",
		`config: "{\"image\":\"web:v1\"}"`:                                                 "web:v1",
		"{\n\t\"image\": \"a/b:1\"\n}\n":                                                   "a/b:1",
		"image: a:1\n---\n---\nimage: b:2\n":                                               "a:1 b:2",

		"{{- if .a }}\nimage: a:1\n{{- else }}\nimage: a:2\n{{- end }}\n":         "a:1 a:2",
		"{{/* one\n}} two */}}\nname: {{ .a }}:{{ .b }}\nimage: a:1\n":            "a:1",
		"labels: {{- include \"l\" . | nindent 2 }}\n  a: b\nimage: a:1\n":        "a:1",
		"{% for x in y %}\n{# note #}\n- image: {{ registry }}/a:1\n{% endfor %}": "{{ registry }}/a:1",
		"env: [{name: IMAGE_DB, value: '{{ .a }}/{{ .b }}/db:16'}]":               "{{ .a }}/{{ .b }}/db:16",
		"name: '{{ '{{ .inner }}' }}'\nimage: a:1":                                "a:1",
		"image: ${REGISTRY}/a:1": "${REGISTRY}/a:1",

		`image: r.example/a:{{ .Values.tag | default "1.4" }}`:     "r.example/a:1.4",
		`image: "{{ .repo }}:{{ default "1.4" .tag }}"`:            "{{ .repo }}:1.4",
		"image: {repository: a/b, tag: '${TAG:=v1}'}":              "a/b:v1",
		"image: {name: web, defaultTag: v1}":                       "web:v1",
		"image: {repository: a/b, tag: '', defaultTag: v1}":        "a/b:v1",
		"image: {repository: a/b, tag: v2, defaultTag: v1}":        "a/b:v2",
		"queue: {name: jobs, defaultTag: v1.2}":                    ":v1.2",
		"webTag: v1.2\ngitTag: v1.2":                               ":v1.2",
		"images: {registry: r.example, webTag: next, dbTag: '16'}": ":next :16",
		"tags: {web: v1.2, db: 16.1.0}":                            ":v1.2 :16.1.0",
		"imageTags: {web: next}":                                   ":next",
		"image: {repository: a/b, tag: *lost}":                     "a/b:${lost}",

		`release: 0.4 # {"$imagepolicy": "flux:web:tag"}`:                                             ":0.4",
		`- web:v1 # {"$imagepolicy":"flux:web"}`:                                                      "web:v1",
		"a: shop/web # {\"$imagepolicy\": \"f:web:name\"}\nb: r7 # {\"$imagepolicy\": \"f:web:tag\"}": "shop/web:r7",
	} {
		if got := strings.Join(references(parse(t, src)), " "); got != want {
			t.Errorf("%q has %q, want %q", src, got, want)
		}
	}
}

func TestLookAlikes(t *testing.T) {
	for _, src := range []string{
		"IMAGE_SERVER_URL: http://images.example:8080/v1",
		"imagePullPolicy: Always\nimagePullSecrets: [{name: pull}]",
		"image: {pullSecret: {name: pull}}",
		"imageRegistryARN: arn:aws:iam::123456789012:role/images",
		"imageRepositoryRef: {name: web}",
		"serviceTag: AzureCloud\ntag: v1",
		"machineImage: {name: linux, version: 1.2.3}",
		"image: logo.png\nuseImage: true",
		"image: {{ .Values.image.repository }}:{{ .Values.image.tag }}",
		"kind: OCIRepository\nspec: {url: 'oci://r.example/charts/a:1.2', ref: {tag: 1.2.3, digest: '" + digest + "'}}",
		"dependencies: [{name: a, version: 1.2.3, repository: 'oci://r.example/charts'}]",
		"source: {repository: github.com/a/b, tag: v1}",
		"taints: ['node.example.io/gpu:NoSchedule', 'example.com/gpu:1', 'db.example:5432']",
		"description: Such as quay.io/a/b:1.2",
		"# image: a/b:1",
		"tags: {team: shop, version: 1.2.3}",
		"chart: web\nversion: 1.2.3 # {\"$imagepolicy\": \"flux:web:tag\"}",
	} {
		if got := references(parse(t, src)); got != nil {
			t.Errorf("%q has images %q", src, got)
		}
	}
}

func TestPlace(t *testing.T) {
	const src = `kind: Pod
metadata: {name: shop}
spec:
  containers:
    - name: web
      image: r.example/shop/web
  chart:
    image:
      repository: shop/db
      tag: 16.2.1
`
	type place struct {
		ID, Component string
		Line          int
		Mutable       bool
	}
	var got []place
	for _, p := range parse(t, src).Images() {
		got = append(got, place{p.Place, p.Component, p.Line, p.Mutable})
	}
	want := []place{{"[Pod/shop].spec.containers[web].image", "web", 6, true}, {"[Pod/shop].spec.chart.image", "db", 10, false}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMutable(t *testing.T) {
	for ref, want := range map[string]bool{
		"a:latest": true, ":main": true, "a:try-new-auth": true, "a:4.23-auth": true, "a:1.2.3-latest": true,
		"a:latest@" + digest: false, "a:v1.2.3-rc.1": false, ":v855": false, "a:fix-0ede5aeab1": false, "a:w_2026_07": false, "a": false,
	} {
		if got := pins.SplitReference(ref).Mutable(); got != want {
			t.Errorf("Mutable(%q) = %v", ref, got)
		}
	}
}

// found lists a file's pins as "kind component value".
func found(t *testing.T, path, src string) string {
	t.Helper()
	all, err := pins.NewFile(path, src).Pins()
	if err != nil {
		t.Fatalf("%v\n%s", err, src)
	}
	var lines []string
	for _, p := range all {
		lines = append(lines, strings.Join(strings.Fields(string(p.Kind)+" "+p.Component+" "+p.Value), " "))
	}
	return strings.Join(lines, "; ")
}

func TestOtherPins(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	for _, c := range []struct{ path, src, want string }{
		{"app.yaml", "source: {repoURL: 'https://charts.example', chart: vault, targetRevision: 0.30.1}", "chart vault 0.30.1"},
		{"app.yaml", "source: {repoURL: 'https://git.example/shop/web.git', path: deploy, targetRevision: next}", "ref web next"},
		{"release.yaml", "chart:\n  spec: {chart: vault, version: 1.x, sourceRef: {kind: HelmRepository, name: tools}}", "chart vault 1.x"},
		{"oci.yaml", "spec: {url: 'oci://r.example/charts/vault', ref: {tag: 1.2.3, digest: '" + digest + "'}}", "chart vault 1.2.3@" + digest},
		{"git.yaml", "spec: {url: 'https://git.example/shop/web', ref: {branch: next}}", "ref web next"},
		{"Chart.yaml", "name: shop\nversion: 1.0.0\nappVersion: '2.6'\ndependencies: [{name: db, version: 4.8.3}]", "chart shop 2.6; chart db 4.8.3"},
		{"kustomization.yaml", "helmCharts: [{name: db, repo: 'https://charts.example', version: 4.8.3}]", "chart db 4.8.3"},
		{"kustomization.yaml", "resources: ['https://github.com/shop/web/config?ref=" + commit + "']", "ref web " + commit},
		{"kustomization.yaml", "resources: ['https://github.com/shop/web/releases/download/v1.4.1/web.yaml']", "ref web v1.4.1"},
		{"values.yaml", "cilium: {version: 1.16.1}\npostgresVersion: 16\nversions: {dns: v1.11}", "version cilium 1.16.1; version postgresVersion 16; version dns v1.11"},
		{"job.yaml", "env: [{name: CLI_VERSION, value: 4.2.0}]\nargs: [--version, 1.2.0, --go-version=1.24]", "version CLI_VERSION 4.2.0; version 1.2.0; version go-version 1.24"},
		{"main.tf", "module \"vpc\" {\n  source = \"aws/vpc/aws\"\n  version = \"~> 5.1\" # why\n}\n", "module vpc ~> 5.1"},
		{"main.tf", "terraform {\n  required_providers {\n    aws = {\n      version = \"6.2.0\"\n    }\n    tls = \"4.0.1\"\n  }\n}\n", "module aws 6.2.0; module tls 4.0.1"},
		{"main.tf", "module \"net\" {\n  source = \"git::https://git.example/net.git//vpc?ref=v2\"\n}\n", "module net v2"},
		{"main.tf", "resource \"helm_release\" \"x\" {\n  chart = \"vault\"\n  version = \"0.30.1\"\n}\n", "chart vault 0.30.1"},
		{"Dockerfile", "ARG HELM_VERSION=3.16.1\nFROM --platform=linux/amd64 golang:1.24 AS build\nFROM build\n", "version HELM_VERSION 3.16.1; image golang golang:1.24"},
		{"up.sh", "export KIND_VERSION=${KIND_VERSION:-v0.24.0}\ndocker run quay.io/shop/web:v1 # quay.io/shop/old:v0\n", "version KIND_VERSION v0.24.0; image web quay.io/shop/web:v1"},
		{".terraform-version", "1.9.5\n", "version terraform-version 1.9.5"},

		{"values.yaml", "apiVersion: v1\nreplicas: 3\nport: 8080\nlimits: {cpu: 1.5}\nversion: 2", ""},
		{"values.yaml", "schemaVersion: 1.2\nmigration_version: 41\ndbVersion: 7\ntlsMinVersion: 1.2\nrevisionHistoryLimit: 3", ""},
		{"values.yaml", "migrations: {version: 20260301}\nschema: {version: 1.2.0}", ""},
		{"values.yaml", "target: {group: apps, version: v1, kind: Deployment}\nsecretRef: web\nlabels: {app.kubernetes.io/version: 1.2.3}", ""},
		{"values.yaml", "url: https://api.example/v1.0/users\nhost: http://10.1.2.3/x\nnote: needs version 1.2.3", ""},
		{"policy.json", `{"Version": "2012-10-17"}`, ""},
		{"main.tf", "image = var.image\nversion = local.v1\n", ""},
		{"README.md", "image: quay.io/shop/web:v1", ""},
	} {
		if got := found(t, c.path, c.src); got != c.want {
			t.Errorf("%s %q has %q, want %q", c.path, c.src, got, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	for want, src := range map[string]string{
		"larger than 8 MiB":    strings.Repeat("#", pins.MaxFileSize+1),
		"lines and list items": "images: [" + strings.Repeat("a,", pins.MaxValues+1) + "]",
		"nested":               "image: " + strings.Repeat("[", pins.MaxDepth) + strings.Repeat("]", pins.MaxDepth),
	} {
		if _, err := pins.NewFile("values.yaml", src).Pins(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	// Expanded, these aliases would make 2^100 images.
	if got := references(parse(t, "- &a {image: 'a:1'}\n"+strings.Repeat("- &b [*a, *a]\n- &a [*b, *b]\n", 50))); len(got) != 1 {
		t.Errorf("aliases gave %d images", len(got))
	}
}

func TestUnreadableFileIsNeverUnchanged(t *testing.T) {
	for want, src := range map[string]string{
		"not valid YAML":      "image: a:v1\n  tag: [",
		`text under "values"`: "values: |\n  image:\n      tag: v1\n    pullPolicy: Always\n",
		"UTF-16":              "\xff\xfet\x00a\x00g\x00:\x00 \x00v\x001\x00",
		"CR alone":            "image:\r  tag: v1\r",
	} {
		before, after := pins.NewFile("values.yaml", src), pins.NewFile("values.yaml", strings.Replace(src, "1", "2", 1))
		if _, err := pins.Compare(before, after); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestWithoutComment(t *testing.T) {
	for _, c := range []struct{ file, line, want string }{
		{"a.yaml", "a: b # it's", "a: b "},
		{"a.yaml", `a: "b # c" # d`, `a: "b # c" `},
		{"a.yaml", "a: it's # c", "a: it's "},
		{"a.yaml", "a: https://example.com/#b // c", "a: https://example.com/#b // c"},
		{"a.tf", "a = 1 // b", "a = 1 "},
		{"a.sh", "#!/bin/sh", "#!/bin/sh"},
		{"a.md", "# Title", "# Title"},
	} {
		if got := pins.WithoutComment(c.file, c.line); got != c.want {
			t.Errorf("WithoutComment(%q, %q) = %q, want %q", c.file, c.line, got, c.want)
		}
	}
}

func TestLineSpellsAValue(t *testing.T) {
	for _, c := range []struct {
		change pins.Change
		line   string
		want   bool
	}{
		{pins.Change{Kind: pins.Image, Before: "web:1.1", After: "web:1.2"}, `tag: "1.2"`, true},
		{pins.Change{Kind: pins.Image, Before: "web:1.1", After: "web:1.2"}, "tag: 1.2.3", false},
		{pins.Change{Kind: pins.Image, Before: "web:1@sha256:aa", After: "web:2@sha256:bb"}, "digest: sha256:bb", true},
		{pins.Change{Kind: pins.Image, Before: "shop/web:1", After: "me/fork:1"}, "repository: me/fork", true},
		{pins.Change{Kind: pins.Image, Before: "shop/web:1", After: "me/fork:1"}, "replicas: 1", false},
		{pins.Change{Kind: pins.Image, Before: ":v1"}, "tag:", false},
		{pins.Change{Kind: pins.Chart, Before: "old/db@1.1", After: "new/db@1.2"}, "version: 1.2", true},
	} {
		if got := c.change.AfterIn(c.line); got != c.want {
			t.Errorf("%+v in %q: got %v", c.change, c.line, got)
		}
	}
}
