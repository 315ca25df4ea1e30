package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// An Image is a place in a tree that names an image. In [Revert.Elsewhere] it
// may be another kind of pin, whose Reference is its version.
type Image struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Reference string `json:"reference"`
	Place     string `json:"place"`
	Component string `json:"component,omitempty"`
	Mutable   bool   `json:"mutable,omitempty"` // its tag can move
}

func newImage(file string, pin pins.Pin) Image {
	return Image{File: file, Line: pin.Line, Reference: pin.Value, Place: pin.Place, Component: pin.Component, Mutable: pin.Mutable}
}

// A tree is a commit's files by path.
type tree map[string]treeFile

func (r *Repo) tree(ctx context.Context, commit string) (tree, error) {
	if err := r.checkCommits(ctx, commit); err != nil {
		return nil, err
	}
	return r.listTree(ctx, commit)
}

// listTree lists a commit or tree that is known to exist.
func (r *Repo) listTree(ctx context.Context, treeish string) (tree, error) {
	out, err := r.outputs.run(ctx, r.git, "ls-tree", "-r", "-z", treeish)
	if err != nil {
		return nil, err
	}
	files := tree{}
	for _, record := range records(out) {
		about, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about) // MODE TYPE ID
		files[path] = treeFile{path: path, mode: fields[0], blob: fields[2]}
	}
	return files, nil
}

func (t tree) paths() []string { return slices.Sorted(maps.Keys(t)) }

// Files lists the paths in a commit, sorted.
func (r *Repo) Files(ctx context.Context, commit string) ([]string, error) {
	files, err := r.tree(ctx, commit)
	return files.paths(), err
}

// ReadFile returns a file's content in a commit. The error is [fs.ErrNotExist]
// for an absent file and [ErrTooLarge] for one over the limit.
func (r *Repo) ReadFile(ctx context.Context, commit, path string) ([]byte, error) {
	if err := r.checkCommits(ctx, commit); err != nil {
		return nil, err
	}
	var content string
	err := fs.ErrNotExist
	if fs.ValidPath(path) && !strings.ContainsAny(path, "\r\n\x00") {
		content, err = r.readObject(ctx, "blob", commit+":"+path)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return []byte(content), nil
}

// ReadBlob returns a file's content by its id, which a [FileDiff] gives. The errors are those of [Repo.ReadFile].
func (r *Repo) ReadBlob(ctx context.Context, id string) (string, error) {
	if !wholeID.MatchString(id) {
		return "", fs.ErrNotExist
	}
	return r.readObject(ctx, "blob", id)
}

// Images lists every image in a commit's YAML and JSON files, as far as they can be analysed.
func (r *Repo) Images(ctx context.Context, commit string) ([]Image, error) {
	files, err := r.tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	paths := list.Where(files.paths(), func(path string) bool { return files[path].regular() && pins.MayHoldImages(path) })
	return forEachFile(ctx, paths, func(ctx context.Context, path string) ([]Image, error) {
		return r.images.Get(files[path], func() ([]Image, error) { return r.readImages(ctx, files[path]) })
	})
}

func (r *Repo) readImages(ctx context.Context, file treeFile) ([]Image, error) {
	read, err := r.readFiles(ctx, nil, file)
	if err != nil {
		return nil, err
	}
	return list.Map(read[file].Images(), func(pin pins.Pin) Image { return newImage(file.path, pin) }), nil
}

// makeTree stores a tree that has just the given files, and returns its id.
func (r *Repo) makeTree(ctx context.Context, files tree) (string, error) {
	return r.editTree(ctx, "", indexInfo(files), "update-index", "-z", "--index-info")
}

// indexInfo writes files as "git update-index -z --index-info" reads them.
func indexInfo(files tree) string {
	var info strings.Builder
	for _, path := range files.paths() {
		fmt.Fprintf(&info, "%s %s\t%s\x00", files[path].mode, files[path].blob, path)
	}
	return info.String()
}

// writeBlobs stores contents in the scratch repository, with one git command, and returns their ids.
func (r *Repo) writeBlobs(ctx context.Context, contents []string) ([]string, error) {
	if len(contents) == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp(r.temp.path, "blobs-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	var names strings.Builder
	for i, content := range contents {
		name := filepath.Join(dir, strconv.Itoa(i))
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			return nil, err
		}
		names.WriteString(name + "\n")
	}
	out, err := r.git.withStdin(names.String()).run(ctx, "hash-object", "-w", "--no-filters", "--stdin-paths")
	return strings.Fields(out), err
}

// editTree returns a commit's tree as changed by a git command that edits the
// index. With no commit, it starts from an empty tree.
func (r *Repo) editTree(ctx context.Context, commit, stdin string, args ...string) (string, error) {
	index := r.temp.join(fmt.Sprint("index-", r.serial.Add(1)))
	defer os.Remove(index)
	g := r.git.withEnv("GIT_INDEX_FILE=" + index)
	if commit != "" {
		if _, err := g.run(ctx, "read-tree", commit); err != nil {
			return "", err
		}
	}
	if _, err := g.withStdin(stdin).run(ctx, args...); err != nil {
		return "", err
	}
	return g.runLine(ctx, "write-tree", "--missing-ok")
}
