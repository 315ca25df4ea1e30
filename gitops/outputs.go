package gitops

import (
	"context"
	"strings"
	"sync"
)

// maxOutputBytes bounds what an outputCache holds.
const maxOutputBytes = 8 << 20

// An outputCache keeps what git printed, since the analyses of one run ask for the same
// commits and trees many times. It starts again when it is full. Its zero value is empty.
type outputCache struct {
	mu      sync.Mutex
	outputs map[string]string // by a command's input and arguments
	size    int
}

// run is [git.run] for a command that writes nothing and names objects only by their ids, so that
// its output never changes. It keeps no failure. A search that matches nothing is no failure.
func (c *outputCache) run(ctx context.Context, g git, args ...string) (string, error) {
	key := g.stdin + "\x00" + strings.Join(args, "\x00")
	if out, ok := c.get(key); ok {
		return out, ctx.Err()
	}
	out, err := g.run(ctx, args...)
	foundNothing := args[0] == "grep" && exitedWith(err, statusNo)
	if err != nil && !foundNothing {
		return "", err
	}
	c.put(key, out)
	return out, nil
}

func (c *outputCache) get(key string) (string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	out, ok := c.outputs[key]
	return out, ok
}

func (c *outputCache) put(key, out string) {
	size := len(key) + len(out)
	if size > maxOutputBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outputs == nil || c.size+size > maxOutputBytes {
		c.outputs = map[string]string{}
		c.size = 0
	}
	c.outputs[key] = out
	c.size += size
}
