package pins

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	chartLockNames = []string{"chart.lock", "requirements.lock"}
	// lockEntry matches the line that starts a chart's or a provider's entry in a lock file.
	lockEntry = regexp.MustCompile(`(?m)^[\s-]*(name:|provider ).*$`)
)

func isLockFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	return hasAnySuffix(name, ".lock", ".lock.hcl") || isPackageLock(name)
}

// isPackageLock reports whether a lower-case name is that of a package manager's
// lock file or a list of checksums. Their versions are not deployed.
func isPackageLock(name string) bool {
	return hasAnySuffix(name, "-lock.json", ".lock.json", "-lock.yaml", ".sum", ".sha256", ".sha512", "sums", "checksums.txt")
}

// companions decides on the files that a tool writes from a pin: lock files and
// vendored charts. Their content cannot be edited, so each goes back whole or not at all.
type companions struct {
	files    map[string]ChangedFile // the commit's, by path
	restored []Change
	folders  map[string]bool // true where all changed pins go back, false where some do not
}

func newCompanions(files []ChangedFile, restored, staying []Change) companions {
	c := companions{files: map[string]ChangedFile{}, restored: restored, folders: map[string]bool{}}
	for _, file := range files {
		c.files[file.Path] = file
	}
	for _, change := range restored {
		c.folders[path.Dir(change.File)] = true
	}
	for _, change := range staying {
		c.folders[path.Dir(change.File)] = false
	}
	return c
}

// revert reports whether a file is a companion and, if so, returns what it
// becomes. That is nil for a file that is to be absent.
func (c companions) revert(file ChangedFile) (result *File, ok bool) {
	var goesBack bool
	switch {
	case isLockFile(file.Path):
		goesBack = c.folders[path.Dir(file.Path)] && locksTheSame(file.Before, file.After)
	case path.Ext(file.Path) == ".tgz":
		goesBack = c.isVendoredChart(file.Path)
	default:
		return nil, false
	}
	if goesBack && sameContent(file.Now, file.After) {
		return file.Before, true
	}
	return file.Now, true
}

// locksTheSame reports whether two versions of a lock file have the same entries, whatever their versions.
func locksTheSame(before, after *File) bool {
	if before == nil || after == nil {
		return false
	}
	return slices.Equal(lockEntry.FindAllString(before.src, -1), lockEntry.FindAllString(after.src, -1))
}

// isVendoredChart reports whether a file is "charts/NAME-VERSION.tgz" for the
// old or new version of a restored chart, and the commit swapped the one for the other.
func (c companions) isVendoredChart(file string) bool {
	return slices.ContainsFunc(c.restored, func(pin Change) bool {
		archive := func(version string) string {
			return path.Join(path.Dir(pin.File), "charts", pin.Component+"-"+version+".tgz")
		}
		before, after := pin.Versions()
		swapped := c.files[archive(before)].Before != nil && c.files[archive(after)].After != nil
		isEither := file == archive(before) || file == archive(after)
		return pin.Kind == Chart && swapped && isEither
	})
}

// ownVersion returns the swap of a Chart.yaml's own version, if a pin of that
// chart goes back. The number is no pin, but it is raised with each of them.
func (c companions) ownVersion(file ChangedFile) []swap {
	if path.Base(file.Path) != "Chart.yaml" || !c.folders[path.Dir(file.Path)] {
		return nil
	}
	version := func(f *File) string {
		if f == nil || f.load() != nil || len(f.root.children) == 0 {
			return ""
		}
		return f.root.children[0].child("version").scalar()
	}
	return Change{Kind: Chart, Before: version(file.Before), After: version(file.After)}.versionSwaps()
}
