package failure

import (
	"cmp"
	"slices"

	"github.com/ci-analyser/ci-analyser/internal/list"
)

// How many candidates a record keeps of one section.
const (
	maxCandidates       = 200
	maxCandidatesOfCase = 30
)

// A Shortlist is what one failed step's key lines are chosen from, once it is known what passing builds print.
type Shortlist struct {
	Step  string
	Tests []string
	// Outputs are best source first.
	Outputs []Output
	// Stated is the outage that ci-operator's reason stands for, if any.
	Stated OutageKind `json:",omitzero"`
	// Artifact is the file to open if the best line is only a symptom.
	Artifact      string
	IsConsequence bool
}

// An Output is what a record keeps of a section.
type Output struct {
	Source     sectionSource
	LastLine   int
	HasOutput  bool
	Candidates []Candidate
	Locations  []PrintedLocation
}

// shortlist gathers the candidates in the sections about one step. The reason is ci-operator's, if it is about that step.
func (b *buildFiles) shortlist(step string, sections []*section, reason string) Shortlist {
	tests := b.failedTests(sections)
	inConsole := consoleLines(sections)
	shortlist := Shortlist{Step: step, Tests: tests.names}
	for _, s := range list.Where(sections, func(s *section) bool { return len(s.candidates) > 0 }) {
		output := Output{Source: s.source, LastLine: s.lastLine, HasOutput: s.hasOutput, Candidates: s.bestCandidates()}
		for i, c := range output.Candidates {
			c = b.withTestResolved(c, tests)
			c.ConsoleLine = inConsole[c.Text]
			if RoleOf(c.Path) == ConsoleLog {
				c.ConsoleLine = c.Line.Line
			}
			output.Candidates[i] = c
		}
		for _, l := range s.locations {
			name, hasFailed := tests.find(l.Test)
			l.Test = name
			if (name == "" || hasFailed) && (l.isTestSource() || slices.ContainsFunc(output.Candidates, l.belongsTo)) {
				output.Locations = append(output.Locations, l)
			}
		}
		shortlist.Outputs = append(shortlist.Outputs, output)
	}
	alone := shortlist.choose(nil)
	shortlist.Stated = b.rules.statedOutage(reason, alone.Lines)
	shortlist.Artifact = b.artifactToOpen(alone)
	return shortlist
}

// consoleLines returns where the console log first has the text of each of its candidates.
func consoleLines(sections []*section) map[string]int {
	lines := map[string]int{}
	for _, s := range list.Where(sections, func(s *section) bool { return RoleOf(s.path) == ConsoleLog }) {
		for _, c := range s.candidates {
			lines[c.Text] = cmp.Or(lines[c.Text], c.Line.Line)
		}
	}
	return lines
}

// bestCandidates returns a copy of the section's candidates. Of too many it keeps the exits and the
// best printing of the best events. The dismissed ones are counted apart, so that they crowd out no others.
func (s *section) bestCandidates() []Candidate {
	limit := maxCandidates
	if s.source == fromTestCase {
		limit = maxCandidatesOfCase
	}
	if len(s.candidates) <= limit {
		return slices.Clone(s.candidates)
	}
	type event struct {
		shape       uint64
		test        string
		isDismissed bool
	}
	placed := (&Output{LastLine: s.lastLine, Candidates: s.candidates}).place(nil)
	slices.SortStableFunc(placed, func(a, b *ranked) int { return cmp.Compare(b.score, a.score) })
	seen, count, keptLines := map[event]bool{}, map[bool]int{}, map[int]bool{}
	for _, c := range placed {
		if e := (event{c.Shape, c.Test, c.IsDismissed}); !seen[e] && count[c.IsDismissed] < limit {
			seen[e] = true
			count[c.IsDismissed]++
			keptLines[c.From] = true
		}
	}
	return list.Where(s.candidates, func(c Candidate) bool { return keptLines[c.From] || c.Exit != noExit })
}

// failedTests lists each failed test once, by its name in JUnit if it has one.
func (b *buildFiles) failedTests(sections []*section) *testSet {
	var inJUnit, all testSet
	for _, s := range list.Where(sections, func(s *section) bool { return s.source == fromTestCase }) {
		for _, name := range s.failedTests {
			inJUnit.add(name)
			all.add(name)
		}
	}
	for _, s := range sections {
		for _, name := range s.failedTests {
			_, isInJUnit := inJUnit.find(name)
			if _, isExcused := b.excusedTests.find(name); !isInJUnit && !isExcused {
				all.add(name)
			}
		}
	}
	return &all
}

// withTestResolved returns a candidate whose test is named as the failure lists it.
// If a report says that the test passed on a retry, the candidate is dismissed.
func (b *buildFiles) withTestResolved(c Candidate, tests *testSet) Candidate {
	name, hasFailed := tests.find(c.Test)
	if _, isExcused := b.excusedTests.find(c.Test); !hasFailed && isExcused {
		c.IsDismissed = true
	}
	c.Test = name
	return c
}
