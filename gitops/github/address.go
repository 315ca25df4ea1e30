package github

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// A PullAddress is the web address of a pull request.
type PullAddress struct {
	Host       string
	Repository string // owner/name
	Number     int
}

// pullPath matches "/example-org/fleet/pull/801", and its tabs such as "/files".
var pullPath = regexp.MustCompile(`(?i)^/([\w.-]+/[\w.-]+)/pull/([1-9]\d{0,8})(?:/(?:files|changes|commits|checks)(?:/.*)?|/)?$`)

// ParsePullAddress reads an address as people paste it, and reports whether it is a pull request's.
func ParsePullAddress(address string) (PullAddress, bool) {
	parsed, err := url.Parse(strings.Trim(address, "<> \t\r\n"))
	if err != nil || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return PullAddress{}, false
	}
	match := pullPath.FindStringSubmatch(parsed.Path)
	if match == nil {
		return PullAddress{}, false
	}
	number, _ := strconv.Atoi(match[2]) // nine digits always fit
	host := strings.TrimPrefix(strings.ToLower(parsed.Host), "www.")
	return PullAddress{Host: host, Repository: match[1], Number: number}, true
}
