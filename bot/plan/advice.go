package plan

import (
	"fmt"
	"regexp"
	"strings"
)

// AdviceFor tells what has become of an incident's pull request, or returns "" if
// it has none. Without it, a digest would repeat every morning a claim that has
// been tested and withdrawn.
func (s State) AdviceFor(in *Incident) string {
	if open := s.OpenPullFor(in.Analysis); open != nil {
		if open.IsExperiment() {
			return "Wait for the experiment that is testing the suspects: " + open.URL
		}
		return adviceOnOpenRevert(open.Change.Name(), open.Draft, open.URL)
	}
	if in.Target == nil {
		return ""
	}
	name, last, theirs := in.Target.Change.Name(), in.Target.LastAttempt(), in.Target.Theirs
	switch {
	case theirs != nil:
		return fmt.Sprintf("Review %s's revert of %s: %s", theirs.Author, name, theirs.URL)
	case last == nil, last.givesWayToLaterBump() && in.Target.hasBumpSince(last.Marker):
		return ""
	case last.Open:
		return adviceOnOpenRevert(name, last.Draft, last.URL)
	case last.Merged:
		return fmt.Sprintf("Wait for a build with the merged revert of %s: %s", name, last.URL)
	case last.Marker.Dismissed != nil:
		return adviceAfterDismissal(*last.Marker.Dismissed, name, last.URL)
	}
	for _, rule := range withdrawalRules {
		if rule.cause != last.Marker.Withdrawn {
			continue
		}
		if rule.cause == recovered || rule.cause == aged { // neither speaks for the change
			return fmt.Sprintf("%s is still the best suspect. Its revert was withdrawn because %s; comment `/ci-analyser revert` there to have it again: %s", name, rule.clause, last.URL)
		}
		return fmt.Sprintf("Look further than %s, whose revert was withdrawn because %s: %s", name, rule.clause, last.URL)
	}
	return fmt.Sprintf("The revert of %s was closed with no reason given to the bot: %s", name, last.URL)
}

func adviceOnOpenRevert(change string, isDraft bool, url string) string {
	if isDraft {
		return fmt.Sprintf("Review the draft revert of %s: %s", change, url)
	}
	return fmt.Sprintf("Review the open revert of %s: %s", change, url)
}

var (
	// promisesFix matches "fixing forward", "patched in #12" and "rolling forward".
	promisesFix = regexp.MustCompile(`(?i)\b((hot)?fix(es|ed|ing)?|patch(es|ed|ing)?|forward|resolved|workaround)\b`)
	// deniesFix matches "does not fix it" and "won't fix".
	deniesFix = regexp.MustCompile(`(?i)(\bnot|n['’]t|\bno|\bnever)\s+(an?\s+|the\s+|be\s+)?(fix|patch)`)
)

func adviceAfterDismissal(d Dismissal, change, url string) string {
	reason := strings.ReplaceAll(d.Reason, "`", "'") // reports take backticks for code
	switch {
	case reason == "":
		return fmt.Sprintf("Ask %s, who dismissed the revert of %s and gave no reason: %s", d.By, change, url)
	case promisesFix.MatchString(reason) && !deniesFix.MatchString(reason):
		return fmt.Sprintf("Wait for the fix. %s dismissed the revert of %s, saying \"%s\": %s", d.By, change, reason, url)
	}
	return fmt.Sprintf("%s dismissed the revert of %s, saying \"%s\": %s", d.By, change, reason, url)
}
