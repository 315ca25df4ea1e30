package whole

import "testing"

func TestAWordIsFoundOnlyWhereItGoesOnAtNeitherEdge(t *testing.T) {
	for _, c := range []struct {
		text, word   string
		name, number bool
	}{
		{"redis:7.2", "redis:7.2", true, true},
		{`cannot pull "docker.io/library/redis:7.2".`, "redis:7.2", true, true},
		{"cannot pull redis:7.2.", "redis:7.2", true, true},
		{"cannot pull redis:7.2...gave up", "redis:7.2", true, true},
		{"session-redis:7.2 and redis:7.2", "redis:7.2", true, true},
		{"library/redis:7.2", "/redis:7.2", true, true},
		{"session-redis:7.2", "redis:7.2", false, true},
		{"session.redis:7.2", "redis:7.2", false, true},
		{"redis:7.2-alpine", "redis:7.2", false, true},
		{"redis:7.2.1", "redis:7.2", false, false},
		{"redis:7.21", "redis:7.2", false, false},
		{"quay.io.example.com", "quay.io", false, true},
		{"v1.2", "1.2", false, true},
		{"web-1.2.tgz", "1.2", false, true},
		{"11.2 0.1.2 1.2.3", "1.2", false, false},
		{"1.", "1.2", false, false},
		{"anything", "", false, false},
	} {
		if got := Name.In(c.text, c.word); got != c.name {
			t.Errorf("Name.In(%q, %q) = %v", c.text, c.word, got)
		}
		if got := Number.In(c.text, c.word); got != c.number {
			t.Errorf("Number.In(%q, %q) = %v", c.text, c.word, got)
		}
	}
}
