package main

import "testing"

func TestOnlyASmallHeapIsCollectedLessOften(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 4 << 20: 400, 40 << 20: 300, 80 << 20: 100, 1 << 30: 100} {
		if got := gcPercent(live); got != want {
			t.Errorf("a live heap of %d bytes gets %d%%, want %d%%", live, got, want)
		}
	}
}
