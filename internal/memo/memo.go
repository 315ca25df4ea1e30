// Package memo remembers what has been read, so that analyses can share it.
package memo

import (
	"context"
	"errors"
	"sync"
)

// A Map holds one result for each key. Its zero value is empty. It is safe for
// concurrent use, and must not be copied.
type Map[K comparable, V any] struct{ reads sync.Map }

// Get returns the result for a key, and calls read only if there is none yet.
// It remembers errors too, except an interruption.
func (m *Map[K, V]) Get(key K, read func() (V, error)) (V, error) {
	once, _ := m.reads.LoadOrStore(key, sync.OnceValues(read))
	value, err := once.(func() (V, error))()
	if errors.Is(err, context.Canceled) {
		m.reads.Delete(key)
	}
	return value, err
}
