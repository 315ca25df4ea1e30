package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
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
	out, err := r.git.run(ctx, "ls-tree", "-r", "-z", treeish)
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

// Images lists every image in a commit's YAML and JSON files, as far as they can be analysed.
func (r *Repo) Images(ctx context.Context, commit string) ([]Image, error) {
	files, err := r.tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(files.paths(), func(path string) bool { return !files[path].regular() || !pins.MayHoldImages(path) })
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

// Search lists the text files of a commit that hold word, as a whole word.
func (r *Repo) Search(ctx context.Context, commit, word string) ([]string, error) {
	if err := r.checkCommits(ctx, commit); err != nil {
		return nil, err
	}
	return r.grep(ctx, commit, []string{word}, "--word-regexp")
}

// grep lists the text files of a commit or tree that hold any of the literals, sorted.
func (r *Repo) grep(ctx context.Context, treeish string, literals []string, options ...string) ([]string, error) {
	args := slices.Concat([]string{"grep", "-z", "-I", "--files-with-matches", "--fixed-strings"}, options, []string{"-f", "-", treeish, "--"})
	out, err := r.git.withStdin(strings.Join(literals, "\n")).run(ctx, args...)
	if err != nil && !exitedWith(err, statusNo) {
		return nil, err
	}
	var paths []string
	for _, record := range records(out) {
		paths = append(paths, strings.TrimPrefix(record, treeish+":"))
	}
	slices.Sort(paths)
	return paths, nil
}

// makeTree stores a tree that has just the given files, and returns its id.
func (r *Repo) makeTree(ctx context.Context, files tree) (string, error) {
	return r.editTree(ctx, "--empty", indexInfo(files), "update-index", "-z", "--index-info")
}

// indexInfo writes files as "git update-index -z --index-info" reads them.
func indexInfo(files tree) string {
	var info strings.Builder
	for _, path := range files.paths() {
		fmt.Fprintf(&info, "%s %s\t%s\x00", files[path].mode, files[path].blob, path)
	}
	return info.String()
}
