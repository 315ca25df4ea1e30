package tree

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/redact"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A File is a file of the tree, or an archive that holds some.
type File struct {
	// Path is whole, plain and masked.
	Path string
	// Size is as stored, or -1 if that is not known.
	Size int64

	mount *mount
	open  opener
	blob  gitops.Blob // of a repository's file
	// entries is the pattern for the wanted entries of an archive.
	entries string
}

// An opener passes a file's stored bytes to read, afresh if a download breaks off.
type opener func(ctx context.Context, read func(stored io.Reader) error) error

func (t *Tree) newFile(m *mount, stored prow.File, open opener) File {
	f := File{Path: t.join(m.path, stored.Name), Size: stored.Size, mount: m, open: open}
	if f.IsOutput() && scan.IsArchive(f.Path) {
		f.entries = f.Path
	}
	return f
}

// join returns the path of an untrusted name in dir.
func (t *Tree) join(dir, name string) string {
	name = strings.ReplaceAll(logs.Plain(name), "\n", " ")
	return dir + path.Clean("/"+redact.String(name, t.scanner.Secrets()...))
}

// Folder returns the path of the build or repository that holds the file.
func (f File) Folder() string { return f.mount.path }

// Name returns the file's path within its [File.Folder].
func (f File) Name() string { return f.Path[len(f.mount.path)+1:] }

// IsArchive reports whether the file reads as a folder.
func (f File) IsArchive() bool { return f.entries != "" }

// InBuild reports whether the file is one of a build's.
func (f File) InBuild() bool { return f.mount.build != nil }

// IsOutput reports whether programs wrote the file, in a build or a dump.
func (f File) IsOutput() bool { return f.mount.repository == nil }

// IsDiff reports whether the file is one of changes/.
func (f File) IsDiff() bool { return f.mount.path == changesPath }

// Step returns the name of the step that left a build's file, or "".
func (f File) Step() string { return failure.StepOf(f.Name()) }

var roots = []string{buildPath, passPath, buildsPath, dumpsPath, gitOpsPath, sourcesPath, changesPath}

// Clean returns a path in the tree's own form. One that starts with none of the
// tree's folders is taken to be in build/, as the paths in a report are.
func Clean(name string) string {
	name = strings.TrimSpace(name)
	if rest, inDump := strings.CutPrefix(name, "evidence:"); inDump || strings.HasPrefix(name, "s3://") {
		name = "dumps/" + strings.TrimPrefix(rest, "s3://")
	}
	name = path.Clean("/" + name)[1:]
	if first, _, _ := strings.Cut(name, "/"); name == "" || slices.Contains(roots, first) || strings.HasPrefix(first, "{") {
		return name
	}
	return "build/" + name
}

func (t *Tree) filesOf(ctx context.Context, m *mount) ([]File, error) {
	if err := t.admit(ctx, m); err != nil {
		return nil, err
	}
	return m.files(ctx)
}

// Find returns the files at or below a path, which may be a glob, and the archives
// that may hold more. If there are none, the error names the nearest paths.
func (t *Tree) Find(ctx context.Context, pattern string) ([]File, error) {
	pattern = Clean(pattern)
	if isBelow(pattern, changesPath) {
		return t.findChanges(ctx, pattern)
	}
	mounts, err := t.mountsFor(ctx, pattern)
	if err != nil {
		return nil, err
	}
	var found, others []File
	for _, m := range mounts {
		files, err := t.filesOf(ctx, m)
		if err != nil && len(mounts) == 1 {
			return nil, fmt.Errorf("listing %s: %w", m.path, err)
		}
		if err != nil {
			// The other folders are still searched, and reading this one tells what is wrong.
			found = append(found, t.newFile(m, prow.File{Name: "(not listed)", Size: -1}, func(context.Context, func(io.Reader) error) error { return err }))
		}
		for _, f := range files {
			switch {
			case f.IsArchive() && mayHold(pattern, f.Path):
				f.entries = cmp.Or(pattern, f.Path)
				found = append(found, f)
			case Matches(pattern, f.Path):
				found = append(found, f)
			default:
				others = append(others, f)
			}
		}
	}
	if len(mounts) == 0 {
		return nil, t.noSuchFolder(ctx, pattern)
	}
	if len(found) == 0 {
		return nil, notFound(pattern, pathsOf(others))
	}
	return found, nil
}

// List is [Tree.Find] with the entries in place of each archive that the pattern reaches into.
func (t *Tree) List(ctx context.Context, pattern string) ([]File, error) {
	pattern = Clean(pattern)
	found, err := t.Find(ctx, pattern)
	if err != nil {
		return nil, err
	}
	var listed, others []File
	for _, f := range found {
		if isWhollyInside := f.Path != pattern && Matches(pattern, f.Path); !f.IsArchive() || isWhollyInside {
			listed = append(listed, f)
			continue
		}
		var entries []File
		err := f.open(ctx, func(stored io.Reader) error {
			entries = nil
			return scan.Entries(ctx, f.Path, stored, func(entry prow.File, _ io.Reader) error {
				entries = append(entries, t.entryOf(f, entry))
				return nil
			})
		})
		if err != nil && len(entries) == 0 {
			return nil, fmt.Errorf("listing %s: %s", f.Path, reason(err))
		}
		others = append(others, entries...)
		listed = append(listed, slices.DeleteFunc(entries, func(entry File) bool { return !Matches(pattern, entry.Path) })...)
	}
	if len(listed) == 0 {
		return nil, notFound(pattern, pathsOf(others))
	}
	return listed, nil
}

func (t *Tree) entryOf(archive File, entry prow.File) File {
	return File{Path: t.join(archive.Path, entry.Name), Size: entry.Size, mount: archive.mount}
}

func pathsOf(files []File) []string { return list.Map(files, func(f File) string { return f.Path }) }

// whyEmpty says why the tree may lack one of its top folders.
var whyEmpty = map[string]string{
	passPath:    "no earlier build is known to have passed",
	buildsPath:  "no other build is known",
	dumpsPath:   "the build names no dump in a listed bucket, and --evidence gives none; any must-gather would be under build/",
	gitOpsPath:  "no repository is named by --repo or the configuration, or it could not be fetched",
	sourcesPath: "the build checks out no other repository that may be read, and the configuration lists none",
}

func (t *Tree) noSuchFolder(ctx context.Context, pattern string) error {
	top, _, _ := strings.Cut(pattern, "/")
	folders, err := t.Folders(ctx, top)
	if err == nil && len(folders) == 0 && whyEmpty[top] != "" {
		return fmt.Errorf("%s: %w, since %s", top, fs.ErrNotExist, whyEmpty[top])
	}
	return cmp.Or(err, notFound(pattern, list.Map(folders, func(f Folder) string { return f.Path })))
}

// notFound returns an [fs.ErrNotExist] that names the paths most like the wanted one.
func notFound(wanted string, paths []string) error {
	const shown = 5
	wantedWords := words(wanted)
	likeness := map[string]int{}
	for _, p := range paths {
		// Each word in common counts, and counts thrice in the file's own name. A longer path loses a tie.
		for _, word := range wantedWords {
			if strings.Contains(path.Base(p), word) && strings.Contains(path.Base(wanted), word) {
				likeness[p] += 300 * len(word)
			} else if strings.Contains(p, word) {
				likeness[p] += 100 * len(word)
			}
		}
		likeness[p] -= len(p)
	}
	slices.SortStableFunc(paths, func(a, b string) int { return likeness[b] - likeness[a] })
	if len(paths) == 0 {
		return fmt.Errorf("%s: %w", wanted, fs.ErrNotExist)
	}
	return fmt.Errorf("%s: %w. The nearest paths are:\n%s", wanted, fs.ErrNotExist, strings.Join(list.First(paths, shown), "\n"))
}

func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/.-_*", r) })
}
