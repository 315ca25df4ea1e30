package failure

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A graphNode is a step in ci-operator-step-graph.json.
type graphNode struct {
	Name     string      `json:"name"`
	Started  time.Time   `json:"started_at"`
	Finished time.Time   `json:"finished_at"`
	Failed   bool        `json:"failed"`
	Substeps []graphNode `json:"substeps"`
}

// readStepGraph decodes one node at a time, as each carries its pods' manifests.
func (f *File) readStepGraph(in io.Reader) error {
	decoder := json.NewDecoder(in)
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		var node graphNode
		if err := decoder.Decode(&node); err != nil {
			return err
		}
		if len(node.Substeps) > 0 {
			f.addMultiStageTest(node.Name)
		}
		if node.Failed {
			f.likelyResult = prow.Failure
		}
		for _, n := range append(node.Substeps, node) {
			step := Step{Name: n.Name, Started: n.Started.UTC(), Finished: n.Finished.UTC()}
			if n.Failed || !n.Finished.IsZero() {
				step.Result = stepResult(n.Failed)
			}
			if step.Result != "" || !n.Started.IsZero() {
				f.addStep(step)
			}
		}
	}
	_, err := decoder.Token()
	return err
}

// readFinished reads a step's finished.json.
func (f *File) readFinished(in io.Reader) error {
	var finished struct {
		Timestamp uint32
		Passed    *bool
	}
	if err := json.NewDecoder(in).Decode(&finished); err != nil {
		return err
	}
	step := Step{Name: StepOf(f.path)}
	if finished.Timestamp > 0 {
		step.Finished = time.Unix(int64(finished.Timestamp), 0).UTC()
	}
	if finished.Passed != nil {
		step.Result = stepResult(!*finished.Passed)
	}
	f.addStep(step)
	return nil
}

// podStatus is the part of the status of the job's pod that says why it did not run to its end.
type podStatus struct {
	Reason, Message       string
	Conditions            []struct{ Type, Status, Reason, Message string }
	InitContainerStatuses []containerStatus
	ContainerStatuses     []containerStatus
}

type containerStatus struct {
	Name  string
	State struct {
		Waiting, Terminated struct {
			Reason, Message string
			ExitCode        int
		}
	}
}

// readPodInfo reads podinfo.json as if Prow had logged what went wrong with the pod.
func (r *Rules) readPodInfo(f *File, in io.Reader) error {
	var info struct{ Pod struct{ Status podStatus } }
	if err := json.NewDecoder(in).Decode(&info); err != nil {
		return err
	}
	for _, problem := range list.First(info.Pod.Status.problems(), maxLines) {
		l := r.newLog(f.path, &section{source: fromOperator})
		l.fileLine = func(int) int { return 0 }
		f.merge(l.readText(strings.Join(strings.Fields(problem), " ")))
	}
	return nil
}

// problems leaves out the test container's own exit, which its log explains better.
func (s podStatus) problems() (problems []string) {
	add := func(format string, args ...any) {
		problems = append(problems, strings.TrimSuffix(fmt.Sprintf(format, args...), ": "))
	}
	if s.Reason != "" {
		add("The job's pod failed with reason %s: %s", s.Reason, s.Message)
	}
	for _, c := range s.Conditions {
		if c.Reason == "Unschedulable" {
			add("The job's pod has not been scheduled: %s", c.Message)
		} else if c.Type == "DisruptionTarget" && c.Status == "True" && s.Reason == "" {
			add("The job's pod was evicted with reason %s: %s", c.Reason, c.Message)
		}
	}
	for i, c := range slices.Concat(s.InitContainerStatuses, s.ContainerStatuses) {
		isInit := i < len(s.InitContainerStatuses)
		switch waiting, ended := c.State.Waiting, c.State.Terminated; {
		case ended.Reason == "OOMKilled":
			add("Container %s ran out of memory, and ended with reason OOMKilled", c.Name)
		case isInit && ended.ExitCode != 0:
			// The message is the end of the container's log.
			log := strings.TrimSpace(ended.Message)
			add("Init container %s failed: %s", c.Name, decodeLine(logLine{text: log[strings.LastIndexByte(log, '\n')+1:]}).text)
		case waiting.Message != "":
			add("Container %s could not start: %s: %s", c.Name, waiting.Reason, waiting.Message)
		}
	}
	return problems
}
