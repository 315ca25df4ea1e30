package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// smallHeap is the size up to which the heap may grow between two collections, however little of it is in use.
const smallHeap = 160 << 20

// gcPercent returns the collector's setting for a live heap of so many bytes. A large one keeps Go's default.
func gcPercent(live uint64) int {
	const usual, most = 100, 400
	return min(max(int(100*smallHeap/max(live, 1))-100, usual), most)
}

// collectLessWhileSmall sets the collector's pace now, and again after each collection. The commands stream
// logs and parse many files, and keep little of either, so at the usual pace it would run every few megabytes.
func collectLessWhileSmall() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	// Nothing refers to the new object, so the next collection runs its cleanup.
	runtime.AddCleanup(new(metrics.Sample), func(struct{}) { collectLessWhileSmall() }, struct{}{})
}
