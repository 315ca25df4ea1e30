package scan

import (
	"log/slog"

	"github.com/ci-analyser/ci-analyser/prow"
)

// Store keeps a value that another package has worked out about a job, under a name. A nil Cache keeps nothing.
func (c *Cache) Store(job prow.Job, name string, value any) {
	if path := c.path(cacheKey{kind: name, job: job}); path != "" {
		if err := store(path, value); err != nil {
			slog.Debug("could not write to the cache", "error", err)
		}
	}
}

// Load decodes what [Cache.Store] kept into value, and reports whether it did.
func (c *Cache) Load(job prow.Job, name string, value any) bool {
	return load(c.path(cacheKey{kind: name, job: job}), value)
}
