package images_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/gitops/images"
)

var digest = "sha256:" + strings.Repeat("a1", 32)

// parser is what a test and a property have in common.
type parser interface {
	Helper()
	Fatalf(format string, args ...any)
}

func parse(t parser, src string) *images.File {
	t.Helper()
	f, err := images.Parse([]byte(src))
	if err != nil {
		t.Fatalf("Parse: %v\n%s", err, src)
	}
	return f
}

func references(f *images.File) (refs []string) {
	for _, p := range f.Places() {
		refs = append(refs, p.Reference)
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
		"image: ${REGISTRY}/a:1": "${REGISTRY}/a:1",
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
	for _, p := range parse(t, src).Places() {
		got = append(got, place{p.ID, p.Component, p.Line, p.Mutable})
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
		if got := images.Mutable(ref); got != want {
			t.Errorf("Mutable(%q) = %v", ref, got)
		}
	}
}

func TestFormatOf(t *testing.T) {
	for file, want := range map[string]images.Format{
		"a/Values.YAML": images.YAML, "a.yml.j2": images.YAML, "tags/web": images.Maybe, "a.json": images.Maybe,
		"Makefile": images.Other, "main.tf": images.Other,
	} {
		if got := images.FormatOf(file); got != want {
			t.Errorf("FormatOf(%q) = %v, want %v", file, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	if _, err := images.Parse(make([]byte, images.MaxFileSize+1)); !errors.Is(err, images.ErrTooLarge) {
		t.Errorf("a large file: %v", err)
	}
	if _, err := images.Parse([]byte("images: [" + strings.Repeat("a,", images.MaxValues+1) + "]")); err == nil {
		t.Error("a file of too many values parsed")
	}
	deep := "image: " + strings.Repeat("[", images.MaxDepth) + strings.Repeat("]", images.MaxDepth)
	if _, err := images.Parse([]byte(deep)); err == nil || !strings.Contains(err.Error(), "nested") {
		t.Errorf("a deep file: %v", err)
	}
	// Expanded, these aliases would make 2^100 images.
	if got := references(parse(t, "- &a {image: 'a:1'}\n"+strings.Repeat("- &b [*a, *a]\n- &a [*b, *b]\n", 50))); len(got) != 1 {
		t.Errorf("aliases gave %d images", len(got))
	}
}

func TestBrokenYAMLIsNeverUnchanged(t *testing.T) {
	if _, err := images.Parse([]byte("image: a:1\n  tag: [")); err == nil {
		t.Error("a broken file parsed")
	}
	const broken = "values: |\n  image:\n      tag: v1\n    pullPolicy: Always\n"
	if _, err := images.Compare(parse(t, broken), parse(t, strings.Replace(broken, "v1", "v2", 1))); err == nil {
		t.Error("a change to broken inline values went unreported")
	}
}

func TestMeaning(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"a: [x, y]\nb: one two\n", "# note\nb: 'one\n  two'\n\na:\n- x # why\n- \"y\"\n", true},
		{"a: 1.20", "a: '1.20'", false},
		{"a: [x, y]", "a: [y, x]", false},
		{"a: {{ .x }}", "a: {{ .y }}", false},
		{"{{ if .x }}\na: b\n{{ end }}\nc: d", "{{ if .x }}\na: b\nc: d\n{{ end }}", false},
		{"a: |\n  x\n  y\n", "a: |\n  x\n    y\n", false},
		{"a: \"é\\n\"", "a: \"ü\\n\"", false},
	} {
		a, _ := images.Meaning([]byte(c.a))
		b, _ := images.Meaning([]byte(c.b))
		if len(a) == 0 || cmp.Equal(a, b) != c.same {
			t.Errorf("%q means %q and %q means %q; want same = %v", c.a, a, c.b, b, c.same)
		}
	}
}
