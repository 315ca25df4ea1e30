package failure

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	maxLocations        = 200
	maxLocationsPerTest = 12
	// traceLines is how far from a key line a stack trace is taken to be that line's.
	traceLines = 40
)

// A PrintedLocation is a location with the line of its section that mentions it.
type PrintedLocation struct {
	Location
	At      int
	IsFrame bool // its line is part of a stack trace, or says where an assertion is
}

var (
	// sourceLine is "pay/card.go:31", Python's `"pay/card.py", line 31, in charge` or Terraform's "vpc.tf line 31".
	sourceLine = regexp.MustCompile(`([\w./@+-]+\.(?:go|py|[jt]sx?|java|rb|rs|sh|tf))(?::|", line |:? line )(\d+)(?:, in (\w+)$)?`)
	// runtimeFolders hold the frames that every stack has.
	runtimeFolders = []string{"/src/runtime/", "/src/testing/", "/src/reflect/", "/onsi/ginkgo", "/onsi/gomega", "/lib/python"}
)

// locations finds the places in source code that the kept lines mention, but for those of tests that passed.
func (a *sectionAnalysis) locations() (found []PrintedLocation) {
	for i, line := range a.lines {
		inOtherTest := line.test != nil && !line.inFailedTest()
		if inOtherTest || !lex.ContainsAny(line.text, ".go:", ".py", "s:", "sx:", ".java:", ".rb:", ".sh:", ".tf ") {
			continue
		}
		m := sourceLine.FindStringSubmatch(line.text[:min(len(line.text), maxText)])
		if m == nil || lex.ContainsAny(m[1], runtimeFolders...) {
			continue
		}
		// A logger's "reflector.go:12" is where it was logged, not where anything failed.
		isLoggerPosition := strings.HasSuffix(m[1], ".go") && !lex.ContainsAny(m[1], "/", "_test.")
		if isLoggerPosition && !hasGoPosition(line.text) {
			continue
		}
		number, _ := strconv.Atoi(m[2]) // one that is too long is no line's
		location := Location{File: m[1], Line: number, Function: m[3]}
		if line.test != nil {
			location.Test = line.test.name
		}
		if i > 0 && onlyLocation.MatchString(line.text) {
			location.Function = goFunctionIn(a.lines[i-1].text)
		}
		inTrace := isFrame(line.text) || lex.HasAnyPrefix(line.text, `File "`, "In [")
		found = append(found, PrintedLocation{location, line.number, inTrace})
	}
	return found
}

var goCall = regexp.MustCompile(`^(\S+\.\S+)\([^()]*\)$`)

// goFunctionIn returns the function in a line of a Go stack, such as "main.(*Plan).Run(0x0)", or "".
func goFunctionIn(text string) string {
	if m := goCall.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

// belongsTo reports whether the location is in a candidate's text, or in a stack trace beside it.
func (l PrintedLocation) belongsTo(c Candidate) bool {
	isOwn := c.From <= l.At && l.At <= c.To
	isInTrace := l.IsFrame && c.From-traceLines <= l.At && l.At <= c.To+traceLines
	return (isOwn || isInTrace) && SameTest(l.Test, c.Test)
}

func (l Location) isTestSource() bool {
	return l.Test != "" && strings.Contains(strings.ToLower(l.File), "test")
}

// chooseLocations returns the locations in and around the key lines, and then the other failed tests' source files.
func chooseLocations(outputs []Output, keyLines []*ranked) (chosen []Location) {
	perTest := map[string]int{}
	add := func(l Location) {
		fitsTest := l.Test == "" || perTest[l.Test] < maxLocationsPerTest
		if fitsTest && len(chosen) < maxLocations && !slices.Contains(chosen, l) {
			perTest[l.Test]++
			chosen = append(chosen, l)
		}
	}
	for _, c := range keyLines {
		for _, l := range c.output.Locations {
			if !c.Guess && l.belongsTo(c.Candidate) {
				add(l.Location)
			}
		}
	}
	for _, output := range outputs {
		for _, l := range output.Locations {
			if l.isTestSource() {
				add(l.Location)
			}
		}
	}
	return chosen
}
