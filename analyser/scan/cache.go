package scan

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// MaxCache is the size to which [Cache.Trim] cuts the cache.
	MaxCache  = 256 << 20
	diskBlock = 4 << 10
)

// A Cache keeps what was learnt about finished builds, a file each. It is only
// ever a shortcut, so whatever goes wrong with it counts as a miss.
type Cache struct {
	Dir string
	// Salt stands for all else that a result depends on: the program, its rules, the server.
	Salt string
}

// cached returns the stored result of read, or calls it and stores what it says is final.
// Local builds are not cached, since people edit them.
func cached[T any](c *Cache, kind string, job prow.Job, id string, read func() (_ T, final bool, _ error)) (T, error) {
	if c == nil || job.Address().Bucket == "" {
		value, _, err := read()
		return value, err
	}
	key := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %s %#v %t %s", c.Salt, kind, job.Address(), job.Private(), id)))
	var value T
	if payload, ok := c.load(key); ok && json.Unmarshal(payload, &value) == nil {
		return value, nil
	}
	value, final, err := read()
	if final && err == nil {
		if payload, err := json.Marshal(value); err == nil {
			c.store(key, payload)
		}
	}
	return value, err
}

// seal ties a payload to its key, so that neither damage nor a misplaced file goes unnoticed.
func seal(key string, payload []byte) []byte {
	return fmt.Appendf(nil, "%x", sha256.Sum256(append([]byte(key), payload...)))
}

func (c *Cache) load(key string) ([]byte, bool) {
	entry, _ := os.ReadFile(filepath.Join(c.Dir, key))
	sum, payload, _ := bytes.Cut(entry, []byte{'\n'})
	return payload, bytes.Equal(sum, seal(key, payload))
}

// store renames a whole file into place, so that another run never sees half of one.
func (c *Cache) store(key string, payload []byte) {
	_ = os.MkdirAll(c.Dir, 0o700)
	temporary, err := os.CreateTemp(c.Dir, "partial-")
	if err != nil {
		return
	}
	_, err = fmt.Fprintf(temporary, "%s\n%s", seal(key, payload), payload)
	if temporary.Close() != nil || err != nil || os.Rename(temporary.Name(), filepath.Join(c.Dir, key)) != nil {
		_ = os.Remove(temporary.Name())
	}
}

// Trim removes the oldest entries until the cache takes at most limit bytes.
func (c *Cache) Trim(limit int64) {
	entries, _ := os.ReadDir(c.Dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, f := range files {
		if limit -= max(f.Size(), diskBlock); limit < 0 {
			_ = os.Remove(filepath.Join(c.Dir, f.Name()))
		}
	}
}
