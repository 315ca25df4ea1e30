package pins

import "testing"

func TestAFluxRefChangesByAnyOfItsKeys(t *testing.T) {
	source := func(ref string) *File {
		const head = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nspec:\n  url: https://example.com/a/b\n  ref:"
		return NewFile("source.yaml", head+ref+"\n")
	}
	const branch = "\n    branch: main"
	for ref, value := range map[string]string{
		branch + "\n    commit: 0a1b2c3d4e": "main@0a1b2c3d4e",
		branch + "\n    semver: 1.x":        "main@1.x",
		"\n    semver: 1.x":                 "1.x",
		" {semver: 1.x}":                    "1.x",
	} {
		changes, err := Compare(source(branch), source(ref))
		if err != nil || len(changes) != 1 || changes[0].After != value {
			t.Errorf("to %q: %+v, %v", ref, changes, err)
		}
		changes, err = Compare(source(ref), source(branch))
		if err != nil || len(changes) != 1 || changes[0].Before != value {
			t.Errorf("from %q: %+v, %v", ref, changes, err)
		}
	}
}
