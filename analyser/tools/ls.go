package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

func ls(ctx context.Context, t *tree.Tree, args Arguments, budget int) (string, error) {
	dir := tree.Clean(args.Path)
	if dir == "changes" {
		window, err := t.Window(ctx)
		listing := fit.Share([]fit.Group{fit.InOrder(list.Map(window, describeChange))}, budget, "`log` takes a path or a text, and `grep` searches all of `changes`.")
		return cmp.Or(listing, "No commit is known to have landed between the last pass and the first failure. `log` lists earlier ones.\n"), err
	}
	folders, err := t.Folders(ctx, dir)
	if err != nil {
		return "", err
	}
	if len(folders) > 0 {
		return listFolders(folders, dir == "", budget), nil
	}
	files, err := t.List(ctx, dir)
	if err != nil {
		return "", err
	}
	return listFiles(files, budget), nil
}

// listFolders lists builds and repositories. At the top it only counts the other builds.
func listFolders(folders []tree.Folder, isTop bool, budget int) string {
	var lines []string
	var builds int
	for _, folder := range folders {
		if isTop && strings.HasPrefix(folder.Path, "builds/") {
			builds++
		} else {
			lines = append(lines, folder.Path+"/  "+folder.About)
		}
	}
	text := fit.Share([]fit.Group{fit.InOrder(lines)}, budget, "`ls` one job's folder for the rest.")
	if builds > 0 {
		text += "builds/  " + prose.Count(builds, "other build") + "\n"
	}
	if isTop && slices.ContainsFunc(folders, func(f tree.Folder) bool { return f.Path == "repo" || strings.HasPrefix(f.Path, "sources/") }) {
		text += "changes/  the commits between the last pass and the first failure\n"
	}
	return text
}

// listFiles lists files as deep as the budget allows, and counts those in each deeper folder.
func listFiles(files []tree.File, budget int) string {
	slices.SortStableFunc(files, func(a, b tree.File) int { return strings.Compare(a.Path, b.Path) })
	var lines []string
	for depth := 1; ; depth++ {
		deeper, isWhole := listToDepth(files, depth)
		if len(lines) > 1 && len(fit.Lines(deeper)) > budget {
			break
		}
		lines = deeper
		if isWhole {
			break
		}
	}
	if text := fit.Lines(lines); len(text) <= budget {
		return text
	}
	return fit.Share([]fit.Group{fit.InOrder(lines)}, budget, "Give a glob, such as FOLDER/a*, for the rest.")
}

// listToDepth gives a line to each sorted file whose path has at most depth parts, and to each folder that has exactly as many.
func listToDepth(files []tree.File, depth int) (lines []string, isWhole bool) {
	isWhole = true
	for len(files) > 0 {
		first := files[0]
		count := 1
		if parts := strings.SplitAfterN(first.Path, "/", depth+1); len(parts) > depth {
			folder := strings.Join(parts[:depth], "")
			for count < len(files) && strings.HasPrefix(files[count].Path, folder) {
				count++
			}
			if count > 1 {
				lines = append(lines, fmt.Sprintf("%s  %d files", folder, count))
				isWhole = false
			}
		}
		if count == 1 {
			lines = append(lines, describeFile(first))
		}
		files = files[count:]
	}
	return lines, isWhole
}

func describeFile(f tree.File) string {
	text := f.Path
	if f.IsArchive() {
		text += "/  archive"
	}
	switch {
	case f.Size >= 10<<20:
		return fmt.Sprintf("%s  %d MB", text, f.Size>>20)
	case f.Size >= 10<<10:
		return fmt.Sprintf("%s  %d KB", text, f.Size>>10)
	case f.Size >= 0:
		return fmt.Sprintf("%s  %d B", text, f.Size)
	}
	return text
}
