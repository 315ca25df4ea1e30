package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A toolRace is a command line whose words hold no spaces, its baseline, and a text that its answer must hold.
type toolRace struct{ name, line, baseline, want string }

func raceTools(b *testing.B, races []toolRace) {
	for _, r := range races {
		b.Run(r.name, func(b *testing.B) { holds(b, race(b, r.baseline, strings.Fields(r.line)...).output, r.want) })
	}
}

func BenchmarkToolsOnALargeLog(b *testing.B) {
	s := newShell(b)
	start := time.Now().AddDate(0, 0, -2)
	pass, build := s.writeBuild(101, start, true, nil), s.writeBuild(102, start.AddDate(0, 0, 1), false, nil)
	writeLargeLog(b, pass+"/build-log.txt", "")
	writeLargeLog(b, build+"/build-log.txt", "the ledger lost its quorum\n")
	zcat := "zcat <" + build + "/build-log.txt | "
	raceTools(b, []toolRace{
		{"grep-rare", "grep " + build + " lost.its.quorum", zcat + "LC_ALL=C grep -aci lost.its.quorum", "lost its quorum"},
		{"grep-common", "grep " + build + " error", zcat + "LC_ALL=C grep -aci error", "build-log.txt:"},
		{"show-end", "show " + build + " build-log.txt:-40", zcat + "tail -40", ": "},
		{"compare", "compare " + build, "cat " + pass + "/build-log.txt " + build + "/build-log.txt | zcat | wc -l", "lost its quorum"},
	})
}

func BenchmarkToolsOnManyFiles(b *testing.B) {
	files := map[string]string{"build-log.txt": "the ledger lost its quorum\n"}
	log := strings.Repeat("I0601 04:00:00.000001 1 sync.go:12] synced shard 7\n", 200)
	for i := range 10_000 {
		files[fmt.Sprintf("artifacts/e2e/gather/artifacts/pods/%d/web-%d.log", i%80, i)] = log
	}
	build := newShell(b).writeBuild(101, time.Now().Add(-time.Hour), false, files)
	raceTools(b, []toolRace{
		{"ls", "ls " + build + " build", "find " + build + " -ls", "files"},
		{"grep", "grep " + build + " quorum", "grep -ri quorum " + build, "lost its quorum"},
	})
}

func BenchmarkToolsOnARepository(b *testing.B) {
	clone, _ := filepath.Abs(needed(b, "GITOPS_CLONE", "a clone of a GitOps repository"))
	build := newShell(b).writeBuild(101, time.Now().Add(-time.Hour), false, map[string]string{"build-log.txt": "error: no quorum\n"})
	target, git := " --repo "+clone+" "+build, "git -C "+clone
	raceTools(b, []toolRace{
		{"grep", "grep" + target + " image repo", git + " grep -i image HEAD", "repo/"},
		{"log", "log" + target + " -S image:", git + " log --first-parent -p -25 -Gimage:", "changes/"},
	})
}

// BenchmarkASecondCallOverMCP times a call about a build that the server has been asked about before.
func BenchmarkASecondCallOverMCP(b *testing.B) {
	clone, _ := filepath.Abs(needed(b, "GITOPS_CLONE", "a clone of a GitOps repository"))
	s := newShell(b)
	build := s.writeBuild(101, time.Now().Add(-time.Hour), false, map[string]string{"build-log.txt": "error: no quorum\n"})
	agent := s.serve("--repo", clone)
	agent.call("analyse", false, map[string]any{"target": build})
	for b.Loop() {
		holds(b, agent.call("log", false, map[string]any{"target": build}), "changes/")
	}
}
