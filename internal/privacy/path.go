package privacy

import (
	"regexp"
	"strings"
)

// EvidencePrefix starts the path of a file that the user supplied.
const EvidencePrefix = "evidence:"

// buildFile matches the paths that Prow gives to a build's files.
var buildFile = regexp.MustCompile(`^(artifacts(/.*)?|build-log\.txt|(prowjob|podinfo|started|finished|clone-records)\.json)$`)

// InDump tells a file of a dump from one of the build, which has a web address.
func InDump(path string) bool {
	return strings.HasPrefix(path, EvidencePrefix) || strings.HasPrefix(path, "s3://")
}

// publicPath keeps a path that is a link. The files of a dump are named after clusters and pods.
func publicPath(path string) string {
	switch {
	case buildFile.MatchString(path):
		return path
	case InDump(path):
		return EvidencePrefix + "private"
	}
	return ""
}
