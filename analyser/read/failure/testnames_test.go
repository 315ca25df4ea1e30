package failure_test

import (
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
)

func TestSameTest(t *testing.T) {
	for _, c := range []struct {
		a, b      string
		same, key bool // whether they are one test, and whether they have one key
	}{
		{"Cart [It] pays [slow, shop]", "[It] Cart [shop] pays [slow]", true, true},
		{"TestCreate/shop-x7k2p", "TestCreate/shop-9b4qz", true, true},
		{"opens e2e-1780032395", "opens e2e-1780118801", true, true},
		{"tests/test_till.py::TestTill::test_sum", "TestTill.test_sum", true, true},
		{"[It] Shop Cart pays", "Cart pays", true, false},
		{"Cart pays [Coin: gold]", "Cart pays [Coin: tin]", false, false},
		{"Cart prepays", "pays", false, false},
		{"TestPool/arm64", "TestPool/amd64", false, false},
		{"TestPool/s390x", "TestPool/ppc64le", false, false},
		{"TestNet/ipv4", "TestNet/ipv6", false, false},
		{"upgrades to 4.21", "upgrades to 4.22", false, false},
		{"serves v1beta1", "serves v1beta2", false, false},
		{"TestPool", "TestPool/arm64", false, false},
	} {
		if failure.SameTest(c.a, c.b) != c.same || failure.SameTest(c.b, c.a) != c.same {
			t.Errorf("SameTest(%q, %q) should be %t both ways", c.a, c.b, c.same)
		}
		if a, b := failure.TestKey(c.a), failure.TestKey(c.b); (a == b) != c.key {
			t.Errorf("the keys of %q and %q are %q and %q", c.a, c.b, a, b)
		}
	}
}
