package landed

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// laterBumps returns the later changes that move some pins on, each cut down to those pins and their files.
// The rest of such a change landed after the first failure, and cannot have caused it. Once a pin has
// been put back, nothing more joins it.
func laterBumps(pins []gitops.PinChange, later []change) []change {
	var bumps []change
	pins = slices.Clone(pins)
	for _, c := range later {
		var movedOn []gitops.PinChange
		for _, next := range c.Pins {
			i := slices.IndexFunc(pins, func(pin gitops.PinChange) bool { return follows(pin, next) })
			switch {
			case i < 0:
			case next.After == pins[i].Before:
				pins = slices.Delete(pins, i, i+1)
			default:
				pins[i].After = next.After
				movedOn = append(movedOn, next)
			}
		}
		if len(movedOn) > 0 {
			bumps = append(bumps, c.cutDownTo(movedOn))
		}
	}
	return bumps
}

func (c change) cutDownTo(pins []gitops.PinChange) change {
	holdsPin := func(file string) bool {
		return slices.ContainsFunc(pins, func(pin gitops.PinChange) bool { return pin.File == file })
	}
	c.Pins = pins
	c.Files = list.Where(c.Files, holdsPin)
	c.diff = list.Where(c.diff, func(d gitops.FileDiff) bool { return holdsPin(d.File) })
	return c
}
