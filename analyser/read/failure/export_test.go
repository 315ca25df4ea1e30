package failure

import (
	"slices"
	"testing"
)

// FeatureNames returns the name of each feature of the ranking.
func FeatureNames() (names []string) {
	for _, f := range features {
		names = append(names, f.name)
	}
	return names
}

// DisableFeature takes a feature out of the ranking until the test ends.
func DisableFeature(t *testing.T, name string) {
	all := features
	t.Cleanup(func() { features = all })
	features = slices.DeleteFunc(slices.Clone(all), func(f feature) bool { return f.name == name })
}
