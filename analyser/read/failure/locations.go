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

// A printedLocation is a location with the line of the file that mentions it.
type printedLocation struct {
	Location
	fileLine int
	isFrame  bool // its line is part of a stack trace, or says where an assertion is
}

var (
	// sourceLine is "pay/card.go:31", Python's `"pay/card.py", line 31, in charge` or Terraform's "vpc.tf line 31".
	sourceLine = regexp.MustCompile(`([\w./@+-]+\.(?:go|py|[jt]sx?|java|rb|rs|sh|tf))(?::|", line |:? line )(\d+)(?:, in (\w+)$)?`)
	// runtimeFolders hold the frames that every stack has.
	runtimeFolders = []string{"/src/runtime/", "/src/testing/", "/src/reflect/", "/onsi/ginkgo", "/onsi/gomega", "/lib/python"}
)

// locations finds the places in source code that the kept lines mention, but for those of tests that passed.
func (a *sectionAnalysis) locations() (found []printedLocation) {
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
		found = append(found, printedLocation{location, a.fileLine(line.number), inTrace})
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

// chooseLocations returns the locations in and around the key lines, and then the other failed tests' source files.
func chooseLocations(sections []*section, keyLines []*candidate, tests *testSet) (chosen []Location) {
	perTest := map[string]int{}
	add := func(l Location) {
		name, hasFailed := tests.find(l.Test)
		l.Test = name
		fitsTest := name == "" || hasFailed && perTest[name] < maxLocationsPerTest
		if fitsTest && len(chosen) < maxLocations && !slices.Contains(chosen, l) {
			perTest[name]++
			chosen = append(chosen, l)
		}
	}
	for _, c := range filter(keyLines, func(c *candidate) bool { return !c.Guess }) {
		for _, l := range c.section.locations {
			isOwn := c.sectionLine <= l.fileLine && l.fileLine <= c.lastSectionLine
			isNear := c.sectionLine-traceLines <= l.fileLine && l.fileLine <= c.lastSectionLine+traceLines
			isInTrace := isNear && l.isFrame
			if (isOwn || isInTrace) && SameTest(l.Test, c.Test) {
				add(l.Location)
			}
		}
	}
	for _, s := range sections {
		for _, l := range s.locations {
			isTestSource := l.Test != "" && strings.Contains(strings.ToLower(l.File), "test")
			if isTestSource && len(chosen) < maxLocations {
				add(l.Location)
			}
		}
	}
	return chosen
}
