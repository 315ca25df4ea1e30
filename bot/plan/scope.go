package plan

import (
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/report"
)

// A Scope says how much of a change a revert undoes. The zero value stands for all its pins.
type Scope struct {
	Whole bool `json:"whole,omitempty"`
	// Only names the one component that goes back.
	Only string `json:"only,omitempty"`
}

// scopeArguments matches "--whole" and "--only NAME". Phones and mail programs turn two hyphens into a dash.
var scopeArguments = regexp.MustCompile("(?i)^[-–—]*(?:whole|only[ =]+[`\"']?([\\w./:#\\[\\]-]{1,200})[`\"']?)$")

// ParseScope reads the arguments of the revert command.
func ParseScope(arguments string) (scope Scope, ok bool) {
	match := scopeArguments.FindStringSubmatch(strings.TrimSpace(arguments))
	if match == nil {
		return Scope{}, arguments == ""
	}
	return Scope{Whole: match[1] == "", Only: match[1]}, true
}

func (s Scope) isOneComponent() bool { return s.Only != "" }

// describe completes "The branch reverts …".
func (s Scope) describe() report.Line {
	switch {
	case s.Whole:
		return report.Say("the whole change")
	case s.isOneComponent():
		return report.Say("only %s", report.Code(s.Only))
	}
	return report.Say("all the change's versions")
}
