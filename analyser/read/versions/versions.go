// Package versions reads from a log which versions of tools, providers and
// packages a build installed, and compares two builds' lists. It is pure.
//
// The line
//
//	[04:12:09] - Installed hashicorp/aws v6.37.0 (signed by HashiCorp)
//
// gives Version{Kind: "Terraform provider", Name: "hashicorp/aws", Version: "6.37.0"}.
// The lines that it knows are in patterns.yaml, and a configuration can add more.
package versions

import "slices"

// A Version is something that a build installed or ran, and where its log says so.
type Version struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Version string `json:"version"`
	Path    string `json:"path"`
	Line    int    `json:"line"`
}

// software identifies what has a version.
type software struct{ kind, name string }

func (v Version) software() software { return software{v.Kind, v.Name} }

// release identifies a version, whichever line states it.
type release struct {
	software
	version string
}

func (v Version) release() release { return release{v.software(), v.Version} }

// A set holds the first mention of each release, up to [MaxVersions].
type set struct {
	versions  []Version
	seen      map[release]bool
	truncated bool
}

func (s *set) add(v Version) {
	if s.seen[v.release()] {
		return
	}
	if len(s.versions) == MaxVersions {
		s.truncated = true
		return
	}
	if s.seen == nil {
		s.seen = map[release]bool{}
	}
	s.seen[v.release()] = true
	s.versions = append(s.versions, v)
}

// Merge takes what all the files of a build say, and returns each version once
// and whether there were more than [MaxVersions].
func Merge(found []Version) (merged []Version, truncated bool) {
	var s set
	for _, v := range found {
		s.add(v)
	}
	return s.versions, s.truncated
}

// A Difference is something that two builds ran at different versions.
type Difference struct{ Before, After Version }

// Compare returns what the later build ran at a version that the earlier one
// did not, in the later one's order.
//
// What only one build names is no difference, since a failed build stops early.
// Where the earlier build ran several versions of one thing, Before is the one most like After.
func Compare(earlier, later []Version) []Difference {
	candidates := map[software][]Version{}
	for _, v := range earlier {
		candidates[v.software()] = append(candidates[v.software()], v)
	}
	var differences []Difference
	for _, after := range later {
		before := candidates[after.software()]
		unchanged := slices.ContainsFunc(before, func(v Version) bool { return v.Version == after.Version })
		if len(before) == 0 || unchanged {
			continue
		}
		closest := slices.MaxFunc(before, func(a, b Version) int {
			return sharedPrefix(a.Version, after.Version) - sharedPrefix(b.Version, after.Version)
		})
		differences = append(differences, Difference{closest, after})
		delete(candidates, after.software())
	}
	return differences
}

// sharedPrefix counts the bytes that a and b begin with alike.
func sharedPrefix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
