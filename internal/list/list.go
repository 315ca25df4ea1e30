// Package list has the operations on slices that package slices lacks. None changes its argument.
package list

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Where returns the items for which keep is true.
func Where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find returns the first item that matches, or nil.
func Find[T any](items []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return &items[i]
	}
	return nil
}

// All reports whether every item matches.
func All[T any](items []T, matches func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !matches(item) })
}

// Count returns how many items match.
func Count[T any](items []T, matches func(T) bool) int { return len(Where(items, matches)) }

// ContainsFold reports whether one of the names is name, in any letter case.
func ContainsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Unique returns each item once, in the order in which they first come. It is for short lists.
func Unique[T comparable](items []T) []T {
	var unique []T
	for _, item := range items {
		if !slices.Contains(unique, item) {
			unique = append(unique, item)
		}
	}
	return unique
}

// SortedUnique returns each item once, in ascending order.
func SortedUnique[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// First returns the first n items, or all if there are fewer.
func First[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// Last returns the last n items, or all if there are fewer.
func Last[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// Map returns what change makes of each item. The result is nil only if items is.
func Map[T, R any](items []T, change func(T) R) []R {
	if items == nil {
		return nil
	}
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = change(item)
	}
	return results
}

// MapConcurrently is [Map] with up to atOnce calls of change running together.
func MapConcurrently[T, R any](items []T, atOnce int, change func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, item := range items {
		group.Go(func() error {
			results[i] = change(item)
			return nil
		})
	}
	_ = group.Wait() // no goroutine returns an error
	return results
}

// TrueFirst compares two items for sorting, given whether each has some property.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
