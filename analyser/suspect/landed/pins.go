package landed

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/gitops"
)

// A pinKey is shared by two changes to the same pin: the later is in the same place, or starts from the
// value that the earlier left. One in another file never is, as it may be another environment's.
type pinKey struct{ file, place, value string }

func keysLeftBy(earlier gitops.PinChange) [2]pinKey {
	return [2]pinKey{{file: earlier.File, place: earlier.Place}, {file: earlier.File, value: earlier.After}}
}

func keysFoundBy(later gitops.PinChange) [2]pinKey {
	return [2]pinKey{{file: later.File, place: later.Place}, {file: later.File, value: later.Before}}
}

// A pinIndex holds the indexes of one change's pins.
type pinIndex map[pinKey][]int

func indexPins(pins []gitops.PinChange) pinIndex {
	index := pinIndex{}
	for i, pin := range pins {
		for _, key := range keysFoundBy(pin) {
			index[key] = append(index[key], i)
		}
	}
	return index
}

// following returns the indexes of the pins that follow an earlier one, that in the same place first.
func (index pinIndex) following(earlier gitops.PinChange) []int {
	keys := keysLeftBy(earlier)
	return slices.Concat(index[keys[0]], index[keys[1]])
}
