package bot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// owners are the people in one OWNERS file, with aliases expanded.
type owners struct{ approvers, reviewers []string }

// readOwners reads a folder's OWNERS at the branch's tip, never a pull request's. A missing file has none.
func readOwners(ctx context.Context, repo *gitops.Repo, dir string) (owners, error) {
	file, err := readYAML(ctx, repo, path.Join(dir, "OWNERS"))
	if err != nil {
		return owners{}, err
	}
	aliases, err := readYAML(ctx, repo, "OWNERS_ALIASES")
	if err != nil {
		return owners{}, err
	}
	// Prow ignores filters beside plain lists. Of the filters, only the one for every file says who owns the folder.
	if len(names(field(file, "approvers")))+len(names(field(file, "reviewers"))) == 0 {
		file = field(field(file, "filters"), ".*")
	}
	expand := func(role string) (people []string) {
		for _, name := range names(field(file, role)) {
			if members := field(field(aliases, "aliases"), name); members != nil {
				people = append(people, names(members)...)
			} else {
				people = append(people, name)
			}
		}
		return people
	}
	return owners{expand("approvers"), expand("reviewers")}, nil
}

// readYAML returns the root of a file at the tip, or nil if it is missing or empty.
func readYAML(ctx context.Context, repo *gitops.Repo, name string) (*yaml.Node, error) {
	content, err := repo.ReadFile(ctx, repo.Tip(), name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	var document yaml.Node
	switch err := yaml.NewDecoder(logs.Text(bytes.NewReader(content))).Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, nil
	case err != nil:
		return nil, unread.ForGood(fmt.Errorf("reading %s: %w", name, err))
	}
	return document.Content[0], nil
}

// field returns the value of a mapping's key, in any letter case, or nil.
func field(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		name, value := pair[0], pair[1]
		if strings.EqualFold(strings.TrimSpace(name.Value), key) {
			return cmp.Or(value.Alias, value)
		}
	}
	return nil
}

// names returns the logins in a list, or in a set written {a, b}.
func names(list *yaml.Node) []string {
	if list == nil {
		return nil
	}
	var logins []string
	for _, item := range list.Content {
		if login := strings.TrimPrefix(strings.TrimSpace(item.Value), "@"); login != "" {
			logins = append(logins, login)
		}
	}
	return logins
}

// reviewersOf returns the reviewers, then the approvers, of the OWNERS nearest to a file.
func reviewersOf(ctx context.Context, repo *gitops.Repo, file string) ([]string, error) {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		found, err := readOwners(ctx, repo, dir)
		if unread.Classify(err) == unread.Unavailable { // a broken file has no owners
			return nil, err
		}
		if people := slices.Concat(found.reviewers, found.approvers); len(people) > 0 || dir == "." {
			return people, nil
		}
	}
}
