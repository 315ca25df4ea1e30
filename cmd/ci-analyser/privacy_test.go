package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/report"
)

// A canary is the text that fill puts in a field. It names that field.
var canary = regexp.MustCompile(`canary[A-Za-z.]+`)

// quotingNames are those of the fields that hold a log's or a dump's text, whatever their tag says.
var quotingNames = regexp.MustCompile(`\.(Line|Quote|Observation|Finding|Pod|Warning|Build)\.(Text|Context|Message|Detail|LastError|Description|Name|Namespace)$`)

// fill makes every origin in v private, and puts a canary in every text that is not marked as the
// program's own. It gives each empty list, map and pointer something to hold, and copies the others.
func fill(t *testing.T, v reflect.Value, name string, isOwn bool, depth int) {
	const deepest = 14 // a failure holds failures
	switch v.Kind() {
	case reflect.Bool:
		if v.Type() == reflect.TypeFor[privacy.Origin]() {
			v.SetBool(true)
		}
	case reflect.String:
		if !isOwn && v.Type() == reflect.TypeFor[string]() {
			v.SetString("s3://canary" + name + " text")
		}
	case reflect.Pointer:
		if v.IsNil() && depth >= deepest {
			return
		}
		copied := reflect.New(v.Type().Elem())
		if !v.IsNil() {
			copied.Elem().Set(v.Elem())
		}
		fill(t, copied.Elem(), name, isOwn, depth+1)
		v.Set(copied)
	case reflect.Slice, reflect.Array:
		if v.Len() == 0 && depth < deepest {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		} else if v.Kind() == reflect.Slice {
			v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		}
		for i := range v.Len() {
			fill(t, v.Index(i), name, isOwn, depth+1)
		}
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(t, key, name, isOwn, depth+1)
		fill(t, value, name, isOwn, depth+1)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for field, value := range v.Fields() {
			name := "." + v.Type().Name() + "." + field.Name
			isMarked := strings.HasPrefix(field.Tag.Get("privacy"), "own")
			if isMarked && quotingNames.MatchString(name) {
				t.Errorf("%s is marked as the program's own words", name)
			}
			if value.CanSet() {
				fill(t, value, name, isOwn || isMarked, depth+1)
			}
		}
	}
}

// allForms returns a result as JSON, text, Markdown and HTML.
func allForms(t *testing.T, v view) string {
	t.Helper()
	encoded, err := json.Marshal(v.data)
	var page strings.Builder
	if err := errors.Join(err, v.document.HTML(&page)); err != nil {
		t.Fatal(err)
	}
	return string(encoded) + v.document.Unfolded().Text(false) + v.document.Markdown(math.MaxInt) + page.String()
}

// leaksNothing fills a copy of a document, and looks for the canaries in what each place gets.
func leaksNothing[T any](t *testing.T, document T, compose func(T) view) {
	t.Helper()
	fill(t, reflect.ValueOf(&document).Elem(), "", false, 0)
	if !canary.MatchString(allForms(t, compose(privacy.For(privacy.Policy{}, privacy.Terminal, document)))) {
		t.Errorf("%T shows no private text in a terminal", document)
	}
	for _, place := range []privacy.Place{privacy.Log, privacy.Model, privacy.Slack, privacy.Jira, privacy.GitHub} {
		published := privacy.For(privacy.Policy{}, place, document)
		if leaks := canary.FindAllString(allForms(t, compose(published)), 5); leaks != nil {
			t.Errorf("%T shows %v in the place %s", document, leaks, place)
		}
	}
}

func TestNoTextFieldOfAnyDocumentIsPublished(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	fx.Guilty.Tell(fleet)
	a := rig.Local(t, fleet)
	a.Jobs = []history.Job{{URL: fleet.JobDir(fx.Nightly)}}
	analysis := rig.Analyse(t, a, fleet)
	backtest, err := overview.RunBacktest(t.Context(), a, []string{fleet.JobDir(fx.Nightly)}, 3, fleet.Now)
	if err != nil {
		t.Fatal(err)
	}
	digest := digestOutput{Digest: overview.Sweep(t.Context(), a, fleet.Now)}

	leaksNothing(t, analysisOutput{Analysis: analysis}, analysisOutput.view)
	leaksNothing(t, pullAnalyses{Analyses: []*analyser.Analysis{analysis, analysis}}, pullAnalyses.view)
	leaksNothing(t, analysis, timelineView)
	leaksNothing(t, digest, digestOutput.page)
	leaksNothing(t, digest, func(o digestOutput) view { return view{data: report.Slack(o.Digest, o.Actions, nil)} })
	leaksNothing(t, overview.Incidents(t.Context(), a, 30, nil, fleet.Now), func(h overview.Handover) view { return view{h, report.Handover(h)} })
	leaksNothing(t, backtest, func(b overview.Backtest) view { return view{b, report.Backtest(b)} })
	leaksNothing(t, changesOutput{Changes: []gitops.Change{{}}}, changesOutput.view)
	leaksNothing(t, []report.CheckResult{}, func(d []report.CheckResult) view { return view{d, report.Checkup(d)} })
}

// leaves returns each text and number in decoded JSON, by its path.
func leaves(value any, path string, found map[string]any) map[string]any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			leaves(item, path+"."+key, found)
		}
	case []any:
		for i, item := range value {
			leaves(item, fmt.Sprint(path, ".", i), found)
		}
	default:
		found[path] = value
	}
	return found
}

// A sentence or an id whose field lacks its tag would be blank wherever the bucket is private.
func TestAPrivateBucketCostsOnlyWhatIsQuoted(t *testing.T) {
	t.Parallel()
	quoted := regexp.MustCompile(`\.(lines|locations|last_progress|checkouts|commit_source|timelines|warnings|log|text)\b|\.(description|detail|match)$|^\.incidents\.\d+\.summary$`)
	s := newSite(t, fx.Guilty.Tell)
	s.configure("gcs: {credentials: key.json}\n")
	for _, command := range [][]string{{"analyse", nightlyURL}, {"run"}, {"incidents"}, {"backtest"}} {
		var whole, published any
		s.set("CI=")
		s.json(&whole, command...)
		s.set("CI=true")
		s.json(&published, command...)
		kept := leaves(published, "", map[string]any{})
		for path, value := range leaves(whole, "", map[string]any{}) {
			isClock := path == ".time" || path == ".to"
			if kept[path] != value && !isClock && !quoted.MatchString(path) {
				t.Errorf("%s withholds %s, which is %q", command[0], path, value)
			}
		}
	}
}

// The bot's planned text is composed for GitHub, and must not carry private text into a log.
func TestPrivateTextForGitHubStaysOutOfTheLog(t *testing.T) {
	t.Parallel()
	const private = "admission webhook"
	s := newSite(t, fx.Guilty.Tell)
	s.configure("gcs: {credentials: key.json}\npublish_private: [github]\n")
	s.set("CI=true", "GITHUB_TOKEN="+fakegithub.Token)
	if log := s.ok("run", "-o", "json") + s.ok("analyse", nightlyURL, "-o", "json") + s.ok("run", "--write", "-o", "json"); strings.Contains(log, private) {
		t.Errorf("the log holds private text:\n%s", log)
	}
	holds(t, s.github.Pulls()[0].Body, private)
}

// The lines of a patch may not show that they are a Secret's data.
func TestOnlyTheExactPatchHoldsASecretsData(t *testing.T) {
	t.Parallel()
	const manifest = "kind: Secret\nstringData:\n  host: db\n  port: '5432'\n  name: ledger\n  user: ledger\n  dsn: "
	repo := gittest.New(t)
	repo.Commit("Add the database", gittest.Files{"db.yaml": manifest + "old-phrase\n"})
	moved := repo.Commit("Move it", gittest.Files{"db.yaml": manifest + "new-phrase\n"})
	s := newShell(t)
	revert := []string{"revert", moved, "--whole", "--repo", repo.Dir}

	holds(t, s.ok(revert...), "+ dsn: old-phrase")
	shown := s.ok(append(revert, "-o", "markdown")...)
	holds(t, shown, "+ dsn: [redacted]")
	if strings.Contains(shown, "-phrase") {
		t.Errorf("it prints:\n%s", shown)
	}
}

func TestADraftFromAPrivateDumpNamesTheComponentAndThePodsReason(t *testing.T) {
	t.Parallel()
	const pod = `metadata: {name: tenant-pod, namespace: tenant}
status:
  containerStatuses:
  - {name: app, image: 'quay.io/example/ledger-api:1.15.0', state: {waiting: {reason: CrashLoopBackOff, message: tenant is locked}}}
`
	neverReady := fx.Outcome{State: "failure", Provision: "Error: the cluster never became ready"}
	s := newSite(t, func(f *fx.Fleet) {
		f.Nights(fx.Pass, fx.Pass, fx.Pass)
		f.Land("Bump", fx.BumpLedger)
		f.Nights(neverReady, neverReady)
	})
	s.configure("")
	s.set("GITHUB_TOKEN=" + fakegithub.Token)

	s.ok("analyse", nightlyURL, "--evidence", s.write("tenant-pods.yaml", pod), "--write")

	body := s.github.Pulls()[0].Body
	holds(t, body, "ledger-api", "CrashLoopBackOff")
	if strings.Contains(body, "tenant") {
		t.Errorf("the pull request holds private text:\n%s", body)
	}
}
