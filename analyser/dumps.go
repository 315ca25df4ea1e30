package analyser

import (
	"context"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
)

// EvidencePrefix starts the path of a file that the user supplied.
const EvidencePrefix = "evidence:"

// A Dump is an archive of a cluster's state that a failed step left on S3.
type Dump struct {
	scan.DumpAddress
	// Listed says that the configuration allows its bucket to be read.
	Listed bool `json:"listed"`
}

// isDumpPath tells a file of a dump from one of the build, which has a web address.
func isDumpPath(path string) bool {
	return strings.HasPrefix(path, EvidencePrefix) || strings.HasPrefix(path, "s3://")
}

// readDumps reads the user's evidence and, if the subject failed, the dumps that it left.
func (g *gathering) readDumps(ctx context.Context) error {
	supplied, err := g.readEvidence(ctx, g.Evidence)
	if err != nil {
		return err
	}
	var left scan.Contents
	if g.failed() {
		left, err = remember(g.Analyser, "dumps "+g.subject.Location, func() (scan.Contents, error) {
			return g.Scanner.ReadDumps(ctx, g.subject.folder, g.subject.build, g.subject.contents)
		})
	}
	g.dumps.Timelines = slices.Concat(supplied.Timelines, left.Timelines)
	g.dumps.Pods = slices.Concat(supplied.Pods, left.Pods)
	g.evidence.Pods = g.dumps.Pods
	g.evidence.Findings = slices.Concat(verdict.Gaps(supplied.Record.Gaps, true), verdict.Gaps(left.Record.Gaps, true))
	return err
}

// readEvidence reads the user's dumps, which are private, and marks their paths as such.
func (a *Analyser) readEvidence(ctx context.Context, paths []string) (scan.Contents, error) {
	dumps, err := a.Scanner.Dumps(ctx, paths, true)
	for _, t := range dumps.Timelines {
		for i := range t.Observations {
			t.Observations[i].Path = EvidencePrefix + t.Observations[i].Path
		}
	}
	for i := range dumps.Pods {
		dumps.Pods[i].Path = EvidencePrefix + dumps.Pods[i].Path
	}
	for i := range dumps.Record.Gaps {
		dumps.Record.Gaps[i].Path = EvidencePrefix + dumps.Record.Gaps[i].Path
	}
	return dumps, err
}

func (g *gathering) dumpAddresses() []Dump {
	var dumps []Dump
	for _, address := range g.subject.contents.DumpAddresses {
		dumps = append(dumps, Dump{address, g.Scanner.MayReadDump(address.URL)})
	}
	return dumps
}
