package tree

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// isBelow reports whether name is dir or lies in it. The empty dir is the root.
func isBelow(name, dir string) bool {
	rest, found := strings.CutPrefix(name, dir)
	return found && (dir == "" || rest == "" || rest[0] == '/')
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[{") }

// Matches reports whether a clean pattern names a path, or a folder above it.
func Matches(pattern, name string) bool {
	return isBelow(name, pattern) ||
		isGlob(pattern) && (doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name))
}

// mayHold reports whether a pattern can match something at or below dir.
func mayHold(pattern, dir string) bool { return len(within(pattern, dir)) > 0 }

// within returns the globs that a pattern comes to inside dir. They have no braces, which git does not know. The empty one is all of dir.
func within(pattern, dir string) (globs []string) {
	for _, choice := range withoutBraces(pattern) {
		if glob, reaches := after(choice, dir); reaches {
			globs = append(globs, glob)
		}
	}
	return globs
}

// after returns what is left of a glob once it has matched the folders of dir.
func after(glob, dir string) (rest string, reaches bool) {
	for name := range strings.SplitSeq(dir, "/") {
		first, rest, _ := strings.Cut(glob, "/")
		if first == "" || first == "**" {
			break
		}
		if !Matches(first, name) {
			return "", false
		}
		glob = rest
	}
	return glob, true
}

// innerBraces matches the "{a,b}" of a pattern that holds no other.
var innerBraces = regexp.MustCompile(`\{([^{}]*,[^{}]*)\}`)

// withoutBraces returns a pattern for each choice that braces offer. Past a limit, * stands for the choices.
func withoutBraces(pattern string) []string {
	const most = 100
	patterns := []string{pattern}
	for i := 0; i < len(patterns); {
		p := patterns[i]
		at := innerBraces.FindStringSubmatchIndex(p)
		if at == nil {
			i++
			continue
		}
		choices := strings.Split(p[at[2]:at[3]], ",")
		if len(patterns)+len(choices) > most {
			choices = []string{"*"}
		}
		for j, choice := range choices {
			choices[j] = p[:at[0]] + choice + p[at[1]:]
		}
		patterns = slices.Replace(patterns, i, i+1, choices...)
	}
	return patterns
}
