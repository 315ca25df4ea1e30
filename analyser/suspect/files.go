package suspect

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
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
	isProse := hasExtension(file, ".md", ".markdown", ".rst", ".adoc")
	names := []string{"owners", "owners_aliases", "codeowners", "readme", "readme.txt", "license", "notice", "changelog"}
	return inFolder || isProse || slices.Contains(names, path.Base(file))
}

// IsUnitTest reports whether a file is a test that a build leaves out of an image.
func IsUnitTest(file string) bool {
	extension := path.Ext(file)
	stem := strings.TrimSuffix(path.Base(file), extension)
	switch extension {
	case ".go", ".py":
		return strings.HasSuffix(stem, "_test") || extension == ".py" && strings.HasPrefix(stem, "test_")
	case ".js", ".jsx", ".ts", ".tsx":
		return path.Ext(stem) == ".spec" || path.Ext(stem) == ".test"
	}
	return false
}

// IsTest reports whether a file is a unit test, or the code of a suite that may be compiled into a program.
func IsTest(file string) bool {
	isInSuite := hasExtension(file, ".go", ".py", ".js", ".ts", ".bats") && isUnder(file, "test", "tests", "e2e")
	return isInSuite || IsUnitTest(file)
}

// IsCopiedOrGenerated reports whether a file's words are not those of the change's author.
func IsCopiedOrGenerated(file string) bool {
	return isUnder(file, "vendor", "node_modules") || hasExtension(file, ".sum", ".lock") || strings.Contains(file, "zz_generated")
}

// IsOwnCode is false for a file that is copied or generated, and for an example or a test's data, which nothing runs.
func IsOwnCode(file string) bool {
	isSample := isUnder(file, "example", "examples", "testdata", "fixtures") || hasExtension(file, ".example")
	return !isSample && !IsCopiedOrGenerated(file)
}

// IsManifest reports whether a file is YAML or JSON, or a template of those.
func IsManifest(file string) bool { return hasExtension(file, ".yaml", ".yml", ".json", ".tpl", ".j2") }

// IsTerraform reports whether a file is Terraform's source.
func IsTerraform(file string) bool { return hasExtension(file, ".tf") }

func hasExtension(file string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(file)))
}

// isUnder reports whether a file is in a folder with one of the names, at any depth.
func isUnder(file string, names ...string) bool {
	folders, _ := path.Split(strings.ToLower(file))
	for folder := range strings.SplitSeq(folders, "/") {
		if slices.Contains(names, folder) {
			return true
		}
	}
	return false
}
