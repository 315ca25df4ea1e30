package landed

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// laterBumps returns the later changes that move the group's pins on, each cut down to those pins and their files.
// The rest of such a change landed after the first failure, and cannot have caused it. A pin
// that ends where the group found it has been put back, and its changes are left out.
func (g group) laterBumps(later []change) []change {
	net := g.pins()
	var bumps []change
	for _, c := range later {
		if bump := c.cutDownToFollowersOf(net); len(bump.Pins) > 0 {
			bumps = append(bumps, bump)
		}
	}
	if len(bumps) == 0 {
		return nil
	}
	stillMoved := slices.Concat(g, bumps).pins()
	bumps = list.Map(bumps, func(c change) change { return c.cutDownToFollowersOf(stillMoved) })
	return list.Where(bumps, func(c change) bool { return len(c.Pins) > 0 })
}

// cutDownToFollowersOf returns the change with only the pins that follow some earlier ones, and their files.
func (c change) cutDownToFollowersOf(earlier []gitops.PinChange) change {
	left := map[pinKey]bool{}
	for _, pin := range earlier {
		for _, key := range keysLeftBy(pin) {
			left[key] = true
		}
	}
	c.Pins = list.Where(c.Pins, func(pin gitops.PinChange) bool {
		keys := keysFoundBy(pin)
		return left[keys[0]] || left[keys[1]]
	})
	files := map[string]bool{}
	for _, pin := range c.Pins {
		files[pin.File] = true
	}
	c.Files = list.Where(c.Files, func(file string) bool { return files[file] })
	c.diff = list.Where(c.diff, func(d gitops.FileDiff) bool { return files[d.File] })
	return c
}
