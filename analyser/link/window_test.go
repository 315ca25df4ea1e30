package link_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

func TestAnErrorResolvesToALineOfTheRepository(t *testing.T) {
	panics := failing("panic: nil map")
	panics.Locations = []failure.Location{{File: "/go/src/example.com/fleet/pay/plan.go", Line: 2}}
	raises := gitops.FileLine{File: "wait.sh", Line: 2, Text: `echo "the queue $name never drained in time" >&2`}
	greps := gitops.FileLine{File: "wait.sh", Line: 2, Text: `grep "never drained in time" log`}
	common := gitops.FileLine{File: "wait.sh", Line: 2, Text: `echo "the folder ($name) does not exist"`}
	for name, tc := range map[string]struct {
		failure failure.Failure
		code    []gitops.FileLine
		want    string
	}{
		"a frame":                       {panics, nil, "pay/plan.go"},
		"a relative path":               {failing("on ../../net/main.tf line 2"), nil, "modules/net/main.tf"},
		"a file in another folder":      {failing("on ../../subnet/main.tf line 2"), nil, ""},
		"a message":                     {failing("the queue mail never drained in time"), []gitops.FileLine{raises}, "wait.sh"},
		"a message that is only sought": {failing("the queue mail never drained in time"), []gitops.FileLine{greps}, ""},
		"three words and a bracket":     {failing("the lease does not exist"), []gitops.FileLine{common}, ""},
		"a message in many places":      {failing("the queue mail never drained in time"), []gitops.FileLine{raises, raises, raises}, ""},
	} {
		files := []string{"pay/plan.go", "modules/net/main.tf", "wait.sh"}
		matcher := link.NewMatcher(link.Symptoms{Failure: tc.failure}, link.Deployment{Files: files, Code: tc.code})
		if file, _, _ := matcher.Source(); file != tc.want {
			t.Errorf("%s comes from %q, want %q", name, file, tc.want)
		}
		for _, file := range files {
			if linked := matcher.IsLinked(adding(file, "x = 1", 1)); linked != (file == tc.want) {
				t.Errorf("%s links %s: %t", name, file, linked)
			}
		}
	}
}

func TestAKeyThatManyChangesShareIsNoLink(t *testing.T) {
	matcher := matcherOf(failing(`app "route" is missing; deployment "ledger-api" is not ready`))
	byKey := matcher.Reasons(adding("shop/values.yaml", "route:\n  host: a", 2))
	byChart := matcher.Reasons(adding("ledger-api/values.yaml", "pool: 3", 1))
	for _, tc := range []struct {
		reasons []link.Reason
		changes int
		want    link.Strength
	}{{byKey, 2, link.Strong}, {byKey, 5, link.None}, {byChart, 5, link.Strong}} {
		kept := link.WithoutSharedWords(slices.Repeat([][]link.Reason{tc.reasons}, tc.changes))
		if got := link.Strongest(kept[0]); got != tc.want {
			t.Errorf("of %d changes like %+v, each has the link %s", tc.changes, tc.reasons, got)
		}
	}
}

func TestALikenessMustStandOutAndAllowsNoDraft(t *testing.T) {
	matcher := matcherOf(failing("boom"))
	if reason, standsOut := matcher.Likeness(6, 2); !standsOut || reason.AllowsDraft() || reason.Link != link.Weak {
		t.Errorf("got %+v, %t", reason, standsOut)
	}
	_, isClose := matcher.Likeness(6, 4)
	_, isSlight := matcher.Likeness(1, 0)
	_, isInOutage := matcherOf(outage("boom")).Likeness(6, 2)
	if isClose || isSlight || isInOutage {
		t.Errorf("a close score stands out: %t, a slight one: %t, one in an outage: %t", isClose, isSlight, isInOutage)
	}
}

// BenchmarkReasons moves every image of one file, and a line beside each. The time should grow as their number does.
func BenchmarkReasons(b *testing.B) {
	for _, count := range []int{100, 1000} {
		var change suspect.Change
		diff := gitops.FileDiff{File: "config/all.yaml"}
		for n := range count {
			image := fmt.Sprint("quay.io/x/service", n)
			change.Pins = append(change.Pins, gitops.PinChange{Kind: gitops.KindImage, File: diff.File, Before: image + ":old", After: image + ":new"})
			for _, text := range []string{fmt.Sprint("service", n, ":"), "  image: " + image + ":new", "  builtAt: noon"} {
				diff.Added = append(diff.Added, gitops.DiffLine{Line: len(diff.Added) + 1, Text: text})
			}
		}
		content := strings.Join(list.Map(diff.Added, func(line gitops.DiffLine) string { return line.Text }), "\n")
		change.Edited = []suspect.EditedFile{suspect.NewEditedFile(diff, "", content)}
		matcher := matcherOf(failing(`deployment "ledger-api" is not ready`))
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				matcher.Reasons(change)
			}
		})
	}
}
