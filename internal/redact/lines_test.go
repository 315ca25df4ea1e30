package redact

import (
	"strings"
	"testing"
)

func TestByLineMasksEachLineAsStringDoes(t *testing.T) {
	filler := strings.Repeat("nothing to see in this line\n", 20)
	nested := strings.Repeat("  some: words that fill the line\n", 20)
	for _, secret := range []string{
		"+ oc login -u ci -p Vx4Kestrel9q\n",
		"name: DB_PASSWORD\nvalue: opal-heron\n",
		"machine example.com\n  login ci\n  password opal-heron\n",
		"data:\n" + nested + "kind: Secret\n",
		"data: {dsn: opal-heron}\nmetadata:\n" + nested + "kind: Secret\n",
		"password: |\n" + nested,
		"secretGenerator:\n- name: db\n" + nested + "  literals:\n  - dsn=opal-heron\n",
		"12:00:00 -----BEGIN PRIVATE KEY-----\n" + strings.Repeat("12:00:00 bm90IGEgcmVhbCBrZXk\n", 40) + "12:00:00 -----END PRIVATE KEY-----\n",
	} {
		text := filler + secret + filler
		want := strings.Split(strings.TrimSuffix(String(text), "\n"), "\n")
		if !strings.Contains(String(text), Mask) {
			t.Errorf("nothing is masked in %q", secret)
		}
		for i := range want {
			if line, count := ByLine(text); line(i) != want[i] || count != len(want) {
				t.Errorf("line %d of %d: got %q, want %q", i, count, line(i), want[i])
			}
		}
	}
}
