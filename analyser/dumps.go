package analyser

import (
	"context"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// A Dump is an archive of a cluster's state that a failed step left on S3.
type Dump struct {
	scan.DumpAddress
	// Listed says that the configuration allows its bucket to be read.
	Listed bool `json:"listed"`
}

// A dumpSet is what a build's cluster dumps and the user's evidence hold.
type dumpSet struct {
	scan.Contents
	// findings say what could not be read of them.
	findings []verdict.Finding
}

// readDumps reads the user's evidence and, if the subject failed, the dumps that it left.
func (a *Analyser) readDumps(ctx context.Context, subject history.Build, evidence []string) (dumpSet, error) {
	supplied, err := a.readEvidence(ctx, evidence)
	if err != nil {
		return dumpSet{}, err
	}
	var left scan.Contents
	if subject.IsRed() {
		left, err = a.dumps.Get(subject.Location, func() (scan.Contents, error) {
			return a.Scanner.ReadDumps(ctx, subject.Folder, subject.Metadata, subject.Contents)
		})
	}
	all := supplied.WithDumps(left)
	return dumpSet{Contents: all, findings: verdict.Gaps(all.Record.Gaps, true)}, err
}

// readEvidence reads the user's dumps, which are private, and marks their paths as such.
func (a *Analyser) readEvidence(ctx context.Context, paths []string) (scan.Contents, error) {
	dumps, err := a.Scanner.Dumps(ctx, paths, true)
	for _, t := range dumps.Timelines {
		for i := range t.Observations {
			t.Observations[i].Path = privacy.EvidencePrefix + t.Observations[i].Path
		}
	}
	for i := range dumps.Pods {
		dumps.Pods[i].Path = privacy.EvidencePrefix + dumps.Pods[i].Path
	}
	for i := range dumps.Warnings {
		dumps.Warnings[i].Path = privacy.EvidencePrefix + dumps.Warnings[i].Path
	}
	for i := range dumps.Record.Gaps {
		dumps.Record.Gaps[i].Path = privacy.EvidencePrefix + dumps.Record.Gaps[i].Path
	}
	return dumps, err
}

// dumpsOf returns the dumps that a build's log points to.
func (a *Analyser) dumpsOf(b history.Build) []Dump {
	return list.Map(b.Contents.DumpAddresses, func(address scan.DumpAddress) Dump { return Dump{address, a.Scanner.MayReadDump(address.URL)} })
}
