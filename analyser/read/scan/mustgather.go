package scan

import (
	"context"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/retry"
	"github.com/ci-analyser/ci-analyser/prow"
)

// These say how much of a build's own must-gather is fetched.
const (
	maxPodManifests = 500
	maxArchives     = 4
)

// clusterArchive matches the names under which steps save a packed dump, such as must-gather.tar and hostedcluster.tar.
var clusterArchive = regexp.MustCompile(`(?i)must-?gather|inspect|dump|hostedcluster`)

func isClusterArchive(name string) bool {
	return isTar(name) && clusterArchive.MatchString(path.Base(name))
}

func isWantedManifest(name string) bool {
	return (pods.IsList(name) || pods.IsSingle(name) || pods.MayHoldWarnings(name)) && !strings.HasPrefix(name, ciResources)
}

func isMustGather(f prow.File) bool { return isWantedManifest(f.Name) || isClusterArchive(f.Name) }

// readMustGather reads the failing pods in a build's artifacts, and the conditions in its
// archives. The conditions in loose files are left out, since [Scanner.Build] reads those.
func (s *Scanner) readMustGather(ctx context.Context, job prow.Job, build prow.Build) (Contents, error) {
	return cached(ctx, s.cache, cacheKey{"must-gather", job, build.ID}, func() (Contents, bool, error) {
		listed, _, err := listFiles(ctx, job, build, []string{"previous.log", ".json", ".yaml", ".yml", ".tar", ".tgz", ".gz"})
		if err != nil {
			return Contents{}, false, err
		}
		found, err := readLoosePods(ctx, job, build, listed)
		if err != nil {
			return Contents{}, false, err
		}
		packed, err := s.readArchives(ctx, job, build, listed)
		if err != nil {
			return Contents{}, false, err
		}
		found.add(packed)
		return s.dumpContents(found, job.Private()), uploadIsOver(build, true, time.Now()), nil
	})
}

// readLoosePods reads the manifests of pods, events and applications, and then the logs of only those that crash.
func readLoosePods(ctx context.Context, job prow.Job, build prow.Build, listed []prow.File) (dump, error) {
	manifests, gaps := choosePodManifests(listed)
	inManifest := make([]dump, len(manifests))
	_, err := download(ctx, job, build, manifests, func(_ context.Context, i int, stored io.Reader) error {
		content, whole, err := readTail(stored, pods.MaxFile)
		if whole {
			inManifest[i] = readManifest(manifests[i], content)
			inManifest[i].files = 1
		} else {
			inManifest[i] = dump{gaps: []failure.Gap{{Path: manifests[i], Reason: listTooLarge}}}
		}
		return err
	})
	if err != nil {
		return dump{}, err
	}

	found := dump{gaps: gaps}
	for _, more := range inManifest {
		found.add(more)
	}
	found.pods = list.First(found.pods, maxUnmergedPods)
	previousLogs := list.Where(listed, func(f prow.File) bool { return pods.IsPreviousLog(f.Name) })
	var wanted []string
	var owners []*pods.Pod
	for i, pod := range found.pods {
		if at := slices.IndexFunc(previousLogs, func(f prow.File) bool { return pod.WantsLog(f.Name) }); at >= 0 {
			wanted = append(wanted, previousLogs[at].Name)
			owners = append(owners, &found.pods[i])
		}
	}
	_, err = download(ctx, job, build, wanted, func(_ context.Context, i int, stored io.Reader) error {
		tail, _, err := readTail(stored, pods.LogTail)
		if line := pods.LastError(tail); line != "" {
			owners[i].LastError = line
		}
		return err
	})
	return found, err
}

// choosePodManifests takes the lists, and single pods only from namespaces that have no list.
func choosePodManifests(listed []prow.File) ([]string, []failure.Gap) {
	hasList := map[string]bool{}
	for _, f := range listed {
		if pods.IsList(f.Name) {
			hasList[namespaceFolder(f.Name)] = true
		}
	}
	var names []string
	for _, f := range listed {
		repeatsList := pods.IsSingle(f.Name) && hasList[namespaceFolder(f.Name)]
		if isWantedManifest(f.Name) && !repeatsList {
			names = append(names, f.Name)
		}
	}
	return keepBest(names, maxPodManifests, "manifests of pods, events and applications")
}

// namespaceFolder returns "…/namespaces/x" for both …/namespaces/x/core/pods.yaml and …/namespaces/x/pods/y/y.yaml.
func namespaceFolder(name string) string {
	return strings.TrimSuffix(name[:max(strings.LastIndex(name, "/pods"), 0)], "/core")
}

// readTail returns the last limit bytes of a stored file's text, and whether that is all of it.
// A damaged file gives what could be read. Only a download's failure is an error.
func readTail(stored io.Reader, limit int) (tail []byte, whole bool, err error) {
	buffer := tailBuffer{limit: limit}
	content, err := Text(stored)
	if err == nil {
		_, err = io.Copy(&buffer, io.LimitReader(content, maxTailedFile))
	}
	tail, whole = buffer.tail()
	if retry.IsDownloadError(err) {
		return tail, whole, err
	}
	return tail, whole, nil
}

// maxTailedFile bounds what is decompressed of one pod's manifest or log. A kubelet rotates logs long before that.
const maxTailedFile = 256 << 20

// readArchives reads the packed dumps among a build's files, one at a time.
func (s *Scanner) readArchives(ctx context.Context, job prow.Job, build prow.Build, listed []prow.File) (dump, error) {
	var all dump
	var names []string
	for _, f := range listed {
		switch {
		case !isClusterArchive(f.Name):
		case f.Size > MaxArchiveSize:
			all.gaps = append(all.gaps, failure.Gap{Path: f.Name, Reason: "an archive over 1 GiB is not read; download it, and pass it to --evidence"})
		default:
			names = append(names, f.Name)
		}
	}
	names, gaps := keepBest(names, maxArchives, "archives of clusters")
	all.gaps = append(all.gaps, gaps...)
	budget := newBudget()
	for _, name := range names {
		var found dump
		err := job.Read(ctx, build, name, func(stored io.Reader) error {
			reader := s.newDumpReader(budget)
			err := reader.readStream(ctx, name, stored)
			found = reader.close()
			if err != nil && !retry.IsDownloadError(err) {
				found.gaps = append(found.gaps, unreadDump(name, err))
				return nil
			}
			return err
		})
		if err != nil {
			return dump{}, err
		}
		all.add(found)
	}
	return all, nil
}
