package tree

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan/s3"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A Build is a run of a job, and the folder of that job.
type Build struct {
	prow.Build
	Folder prow.Job
	// Path is its [BuildPath].
	Path string
}

// BuildPath returns the folder in which the tree has a build, given the short name of its job.
func BuildPath(job, id string) string {
	return path.Join(buildsPath, path.Base("/"+job), path.Base("/"+id))
}

func (t *Tree) mountBuild(dir string, b Build) *mount {
	m := &mount{path: dir, private: b.Folder.Private(), build: &b}
	m.about = string(b.Result)
	if !b.Started.IsZero() {
		m.about += b.Started.UTC().Format(", started Mon 2006-01-02 15:04")
	}
	m.files = once(func(ctx context.Context) ([]File, error) {
		listed, err := t.scanner.Files(ctx, b.Folder, b.Build)
		return list.Map(listed, func(stored prow.File) File {
			return t.newFile(m, stored, func(ctx context.Context, read func(io.Reader) error) error {
				return t.scanner.ReadStored(ctx, b.Folder, b.Build, stored, read)
			})
		}), err
	})
	return m
}

// A Run is one of the tree's builds, with what its logs say of its steps.
type Run struct {
	Folder
	Files []File
	Steps []failure.Step
	// FailedStep is the name of the step that failed the build, if any.
	FailedStep string
}

// Subject returns the build that the tree is about.
func (t *Tree) Subject(ctx context.Context) (Run, error) { return t.run(ctx, t.build) }

// IsNoise reports whether a line is one that runners, shells and build tools print around any failure.
func (t *Tree) IsNoise(line string) bool {
	message := strings.TrimSpace(logs.Normalise(line).Message)
	isTracedCommand := strings.HasPrefix(message, "+") // no cause, but it says what ran
	return !isTracedCommand && t.scanner.IsNoise(message)
}

// Passes returns up to limit recent builds that passed the same test or step, newest first.
func (t *Tree) Passes(ctx context.Context, limit int) ([]Run, error) {
	passes, err := t.passes(ctx)
	if err != nil {
		return nil, err
	}
	passes = list.First(passes, limit)
	runs := make([]Run, len(passes))
	for i, m := range passes {
		if runs[i], err = t.run(ctx, m); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func (t *Tree) run(ctx context.Context, m *mount) (Run, error) {
	files, err := t.filesOf(ctx, m)
	run := Run{Folder: Folder{m.path, m.about}, Files: slices.Clone(files)}
	// A build without folders for its steps is spared the reading of its logs.
	if err != nil || !slices.ContainsFunc(files, func(f File) bool { return f.Step() != "" }) {
		return run, err
	}
	contents, err := t.scanner.Build(ctx, m.build.Folder, m.build.Build)
	run.Steps = contents.Record.Steps
	if failed := contents.Record.Failure; failed != nil {
		run.FailedStep = failed.Step
	}
	return run, err
}

// mountDumps puts the files of all the dumps in one folder. A name that is taken gets the dump's number before it.
func (t *Tree) mountDumps(locations []string) *mount {
	m := &mount{path: dumpsPath, about: "dumps of the build's clusters", private: privacy.Private}
	m.files = once(func(ctx context.Context) ([]File, error) {
		var files []File
		taken := map[string]bool{}
		for i, location := range locations {
			listed, open, err := t.listDump(ctx, strings.TrimSpace(location))
			if err != nil {
				return nil, err
			}
			for _, stored := range listed {
				name := stored.Name
				if taken[name] {
					stored.Name = fmt.Sprintf("%d/%s", i+1, name)
				}
				taken[name] = true
				files = append(files, t.newFile(m, stored, open(name)))
			}
		}
		return files, nil
	})
	return m
}

// listDump returns the files of one dump, and the way to open each.
func (t *Tree) listDump(ctx context.Context, location string) (_ []prow.File, open func(name string) opener, err error) {
	if s3.IsAddress(location) {
		download := func(ctx context.Context, read func(io.Reader) error) error {
			return t.scanner.ReadS3(ctx, location, read)
		}
		return []prow.File{{Name: location[len("s3://"):], Size: -1}}, func(string) opener { return download }, nil
	}
	info, err := os.Stat(location)
	if err != nil {
		return nil, nil, err
	}
	listed := []prow.File{{Name: filepath.Base(location), Size: info.Size()}}
	folder := prow.Folder(filepath.Dir(location))
	if info.IsDir() {
		folder = prow.Folder(location)
		listed, err = folder.Walk(ctx, ".")
	}
	return listed, func(name string) opener {
		return func(ctx context.Context, read func(io.Reader) error) error {
			stored, err := folder.Open(ctx, name)
			if err != nil {
				return err
			}
			defer stored.Close()
			return read(stored)
		}
	}, err
}
