package investigate

import (
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
)

func withSuspects(suspects ...suspect.Suspect) *analyser.Analysis {
	a := &analyser.Analysis{}
	for _, s := range suspects {
		a.Suspects = append(a.Suspects, verdict.Suspect{Suspect: s})
	}
	return a
}

func TestAnInnerCommitBelongsToTheBumpThatBringsIt(t *testing.T) {
	bump := func(id, before, after string) suspect.Suspect {
		return suspect.Suspect{Kind: suspect.CommitInput, ID: id, Ranges: []suspect.Range{{Repository: "org/ledger", Before: before, After: after}}}
	}
	a := withSuspects(bump("staging", "b", "c"), bump("production", "a", "b"))
	inner := tree.Change{Commit: gitops.Commit{ID: "inner"}, Repository: "org/ledger", InWindow: true, Spans: []tree.Span{{Before: "a", After: "b"}}}
	if c := candidateOf(a, inner); c.name != "production" || c.inside != "inner" || c.kind != suspect.CommitInput {
		t.Errorf("got %+v", c)
	}
	inner.InWindow, inner.Spans = false, nil
	if c := candidateOf(a, inner); c.name != "org/ledger" || c.inside != "inner" || c.inWindow {
		t.Errorf("an older commit gives %+v", c)
	}
}

func TestAVersionIsKnownByItsWholeName(t *testing.T) {
	version := func(name string) suspect.Suspect { return suspect.Suspect{Kind: suspect.VersionInput, Input: name} }
	a := withSuspects(version("aws"), version("hashicorp/aws"), version("helm"))
	for said, want := range map[string]string{"Helm 3.19": "helm", "hashicorp/aws": "hashicorp/aws", "aws": "aws", "helmfile": ""} {
		var got string
		if c := resolve(t.Context(), nil, a, said); c != nil {
			got = c.name
		}
		if got != want {
			t.Errorf("%q gives %q", said, got)
		}
	}
}
