package suspect

import (
	"slices"
	"strings"
	"testing"
)

func TestALinesKeysFollowIndentation(t *testing.T) {
	const manifest = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  containers:
  - pull: always
{{- if .Values.proxy }}
    name: nginx
    ports:
      - 80
  paused: true
---
{
  "mailer": {
    "pool": 3
  }
}`
	o := outlineOf(manifest)
	for line, want := range map[int]string{
		7:  "web spec containers nginx",
		11: "web spec containers nginx ports",
		12: "web spec",
		16: "mailer",
		99: "",
	} {
		if got := strings.Join(o.at(line).Keys(), " "); got != want {
			t.Errorf("line %d is under %q, want %q", line, got, want)
		}
	}
	if want := []ObjectType{{"apps", "Deployment"}}; !slices.Equal(o.objects, want) {
		t.Errorf("the objects are %v", o.objects)
	}
}
