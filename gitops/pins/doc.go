// Package pins finds the deployed versions that a change moved, and puts them
// back. It is pure: files in, changes and files out.
//
// A pin is an image, a chart's version, a git ref, a Terraform module's or
// provider's version, or the value of another key that names a version. Given
//
//	dependencies:
//	  - name: vault
//	-   version: 0.30.0
//	+   version: 0.30.1
//
// [Compare] reports
//
//	Change{Kind: Chart, Component: "vault", Place: "dependencies[vault].version", Before: "0.30.0", After: "0.30.1"}
//
// The work has four steps:
//
//  1. A reader turns a file into a tree of keys and values that know their bytes:
//     yaml.go for YAML and JSON, script.go for Terraform, Dockerfiles and scripts.
//     Two shortcuts save parsing: prefilter.go and twin.go.
//  2. Each pin in the tree becomes a place (place.go), by its keys (imagekeys.go,
//     versions.go) or as a word of a longer text (versiontext.go).
//  3. Two versions' trees are aligned by what their parts are called and hold,
//     because positions shift whenever a list gains an item (align.go, compare.go).
//  4. [Revert] splices each place's old text into the current file (restore.go),
//     and takes back every other line that made the same move (lines.go).
//
// A reviewer must be able to merge a revert after one glance, so a file is never
// encoded again. The result is parsed and refused unless exactly the intended
// values changed.
package pins
