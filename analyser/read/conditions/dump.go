package conditions

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// dumpName matches, without its extension, a file or folder named after a
// resource whose conditions tell how a cluster is doing.
var dumpName = regexp.MustCompile(`^(?:.*[-_.])?(?:hosted[-_]?(?:cluster|control[-_]?plane)|node[-_]?pool|cluster[-_]?(?:operator|version)|manifestwork)s?(?:[-_.].*)?$`)

// IsDump reports whether a file's name suggests a dump that is worth fetching
// from among a build's thousands: clusteroperators.json, say, or
// hostedclusters/example.yaml.
func IsDump(name string) bool {
	dir, file := path.Split(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	ext, parent := path.Ext(file), path.Base(dir)
	file = strings.TrimSuffix(file, ext)
	switch {
	case !slices.Contains([]string{".yaml", ".yml", ".json"}, ext):
		return false
	case strings.HasSuffix(parent, "s") && !strings.ContainsAny(parent, "-_") && dumpName.MatchString(parent):
		return true
	}
	// Roles, definitions and the like are named after these resources too.
	typed := strings.Contains(dir, "namespaces/") || strings.Contains(dir, "cluster-scoped-resources/")
	return dumpName.MatchString(file) && (!typed || strings.HasSuffix(parent, ".io"))
}
