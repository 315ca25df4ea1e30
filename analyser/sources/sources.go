// Package sources finds what differs between two builds beyond the commits of
// the GitOps repository.
package sources
