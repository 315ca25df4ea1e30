package signature

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// maxListItems is how many items of one list are compared.
const maxListItems = 16

// Shapes are the hashed shapes of one message, sorted. A message that holds a list has
// one for each item, as if it listed only that, since such lists differ from night to night.
type Shapes []string

func shapesOf(prefix, message string) (shapes Shapes) {
	for _, single := range oneForEachItem(message) {
		shapes = append(shapes, fmt.Sprintf("%.5x", sha256.Sum256([]byte(prefix+logs.Shape(single)))))
	}
	return list.SortedUnique(shapes)
}

// overlap reports whether two messages are the same, or list one of the same things.
func (s Shapes) overlap(other Shapes) bool {
	return slices.ContainsFunc(s, func(shape string) bool { return slices.Contains(other, shape) })
}

// lists match a list in a message. The group is its items, and single is what stands for the match when there is one item.
var lists = []struct {
	pattern *regexp.Regexp
	single  string
}{
	// Kubernetes' aggregate of errors: "[till has 1 unavailable replicas, door has 2 unavailable replicas]"
	{regexp.MustCompile(`\[(?P<items>(?:[^\s,\[\]]+(?: [^\s,\[\]]+){2,}, )+[^\s,\[\]]+(?: [^\s,\[\]]+){2,})\]`), "%s"},
	// "Cluster operators dns, ingress are not available"
	{regexp.MustCompile(`s (?P<items>(?:[\w./-]+, )+[\w./-]+) are `), " %s is "},
	// "Waiting for components to be available: etcd, router"
	{regexp.MustCompile(`(?P<before>(?i:available|ready|degraded|healthy)[a-z ]*: )(?P<items>(?:[\w./-]+, )+[\w./-]+)(?P<after>$|[)"])`), "${before}%s${after}"},
}

// oneForEachItem returns a message as it would read for each item of its list, or as it is if it has no list.
func oneForEachItem(message string) (singles []string) {
	if !strings.Contains(message, ", ") {
		return []string{message}
	}
	for _, list := range lists {
		match := list.pattern.FindStringSubmatchIndex(message)
		if match == nil {
			continue
		}
		expand := func(template string) string { return string(list.pattern.ExpandString(nil, template, message, match)) }
		items := strings.Split(expand("$items"), ", ")
		for _, item := range items[:min(len(items), maxListItems)] {
			singles = append(singles, message[:match[0]]+fmt.Sprintf(expand(list.single), item)+message[match[1]:])
		}
		return singles
	}
	return []string{message}
}
