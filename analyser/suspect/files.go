package suspect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	unitTest    = regexp.MustCompile(`_test\.(?:go|py)$|(?:^|/)test_\w+\.py$|\.(?:spec|test)\.[jt]sx?$`)
	suiteSource = regexp.MustCompile(`(?i)(?:^|/)(?:tests?|e2e)/.*\.(?:go|py|js|ts|bats)$`)

	sample            = regexp.MustCompile(`(?:^|/)(?:examples?|testdata|fixtures)/|\.example$`)
	copiedOrGenerated = regexp.MustCompile(`(?:^|/)(?:vendor|node_modules)/|\.(?:sum|lock)$|zz_generated`)
)

// Deploys reports whether a job with those paths, or with none, deploys file.
// No job deploys documentation. A path that names a folder covers what is in it.
func Deploys(paths []string, file string) bool {
	isListed := slices.ContainsFunc(paths, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(path.Join(pattern, "**"), file)
	})
	return (isListed || len(paths) == 0) && !IsDocumentation(file)
}

// IsDocumentation reports whether a file is only for people to read. Only the
// folders at the root count, since a service can have any name.
func IsDocumentation(file string) bool {
	file = strings.ToLower(file)
	inFolder := strings.HasPrefix(file, "docs/") || strings.HasPrefix(file, "doc/")
	isProse := slices.Contains([]string{".md", ".markdown", ".rst", ".adoc"}, path.Ext(file))
	names := []string{"owners", "owners_aliases", "codeowners", "readme", "readme.txt", "license", "notice", "changelog"}
	return inFolder || isProse || slices.Contains(names, path.Base(file))
}

// IsUnitTest reports whether a file is a test that a build leaves out of an image.
func IsUnitTest(file string) bool { return unitTest.MatchString(file) }

// IsTest reports whether a file is a unit test, or the code of a suite that may be compiled into a program.
func IsTest(file string) bool { return IsUnitTest(file) || suiteSource.MatchString(file) }

// IsCopiedOrGenerated reports whether a file's words are not those of the change's author.
func IsCopiedOrGenerated(file string) bool { return copiedOrGenerated.MatchString(file) }

// IsOwnCode is false for a file that is copied or generated, and for an example or a test's data, which nothing runs.
func IsOwnCode(file string) bool { return !IsCopiedOrGenerated(file) && !sample.MatchString(file) }

// IsManifest reports whether a file is YAML or JSON, or a template of those.
func IsManifest(file string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".tpl", ".j2"}, strings.ToLower(path.Ext(file)))
}

// IsTerraform reports whether a file is Terraform's source.
func IsTerraform(file string) bool { return strings.HasSuffix(file, ".tf") }
