package conditions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
)

func knowledge(t testing.TB) *conditions.Knowledge {
	k, err := conditions.NewKnowledge(conditions.Extension{})
	if err != nil {
		t.Fatal(err)
	}
	return k
}

// look is what HyperShift's tests print of a resource, such as "HostedCluster
// birds/heron", after waiting for it.
func look(resource, after string, states ...string) string {
	const wanted = "\ne.go:1:  - incorrect condition: wanted Something=True, got "
	return fmt.Sprintf("e.go:1: observed *v1beta1.%s invalid at RV 1 after %s:%s\n", resource, after, wanted+strings.Join(states, wanted))
}

const (
	heron     = "HostedCluster birds/heron"
	degraded  = "Degraded=True: UnavailableReplicas"
	waiting   = "Available=False: WaitingForAvailable"
	noQuorum  = "EtcdAvailable=False: EtcdWaitingForQuorum"
	unsettled = "ReconciliationSucceeded=False: ReconciliationError"
	gaveUp    = "e.go:1: Failed to wait for it in 1m0s: context deadline exceeded\n"
)

// news lists the news of all timelines, each with the first image that sets it.
func news(timelines []conditions.Timeline) string {
	var all []string
	for _, t := range timelines {
		for _, o := range t.News() {
			all = append(all, strings.Join(append([]string{o.Type}, o.SetBy[:min(1, len(o.SetBy))]...), "@"))
		}
	}
	return strings.Join(all, " ")
}

func TestNews(t *testing.T) {
	start := look(heron, "16s", degraded, waiting)
	for name, c := range map[string]struct{ log, passing, want string }{
		"degraded seconds after creation": {log: start},
		"the cause comes first, and alone has an owner": {
			log: start + look(heron, "30m", waiting, unsettled), want: "ReconciliationSucceeded@hypershift-operator Available"},
		"degraded to the end": {
			log: start + look(heron, "30m", degraded, waiting), passing: start, want: "Degraded@control-plane-operator Available"},
		"what follows from etcd has no owner": {
			log: look(heron, "30m", degraded, noQuorum), want: "EtcdAvailable@control-plane-operator Degraded"},
		"Unknown copies have no owner": {
			log: look(heron, "30m", "EtcdAvailable=Unknown: StatusUnknown", waiting), want: "Available EtcdAvailable"},
		"a node pool follows from its cluster": {
			log:  look("NodePool birds/heron-a", "30m", "ValidGeneratedPayload=False") + look(heron, "30m", unsettled),
			want: "ReconciliationSucceeded@hypershift-operator ValidGeneratedPayload"},
		"the release image answers for its own validity": {
			log: look(heron, "30m", "ValidReleaseImage=False: InvalidImage", unsettled), want: "ValidReleaseImage@ocp-release ReconciliationSucceeded"},
		"but not for a missing pull secret": {log: look(heron, "30m", "ValidReleaseImage=False: SecretNotFound"), want: "ValidReleaseImage"},
		"nor does any image for a bucket":   {log: look(heron, "30m", "ValidOIDCConfiguration=False"), want: "ValidOIDCConfiguration"},
		"recovered":                         {log: look(heron, "30m", degraded) + look(heron, "31m", "Degraded=False")},
		"never normal, even early":          {log: look(heron, "5s", "ValidConfiguration=False"), want: "ValidConfiguration@hypershift-operator"},
		"early and not seen again":          {log: look(heron, "5s", "ValidConfiguration=False") + look(heron, "30m", waiting), want: "Available"},
		"early, but the test ended":         {log: gaveUp + look(heron, "1m", degraded), want: "Degraded@control-plane-operator"},
		"early, and then it ended":          {log: look(heron, "16s", waiting) + look(heron, "58s", degraded) + gaveUp, want: "Degraded@control-plane-operator"},
		"no sign of health":                 {log: look(heron, "30m", "ClusterVersionUpgradeable=False", "ValidAWSKMSConfig=Unknown", "Painted=False")},
		"blocked":                           {log: look(heron, "30m", "Progressing=False: Blocked"), want: "Progressing"},
		"a passing cluster is as slow": {
			log: look(heron, "15m", degraded), passing: look("HostedCluster other/stork", "14m", degraded)},
		"a passing cluster ends the same": {
			log:     look(heron, "30m", degraded, waiting),
			passing: "kind: HostedCluster\nmetadata:\n  name: stork\nstatus:\n  conditions:\n  - status: \"True\"\n    type: Degraded\n", want: "Available"},
		"a passing cluster had another reason": {
			log: look(heron, "15m", degraded), passing: look(heron, "15m", "Degraded=True: Other"), want: "Degraded@control-plane-operator"},
		"a relayed symptom has no owner": {
			log: `{"type":"Health","status":"False","reason":"HostedClusterDegraded"}`, want: "Health"},
		"hosted clusters come first": {
			log: "Cluster operator dns Degraded is True with Down: x\n" + look(heron, "30m", waiting), want: "Available Degraded"},
	} {
		if got := news(knowledge(t).Judge(read(c.log), read(c.passing))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestJudgeKeepsBothSnapshotsAndItsInput(t *testing.T) {
	text := look(heron, "16s", degraded+"(a is down)") + look(heron, "9m", degraded+"(b is down)") + look(heron, "30m", degraded+"(c is down)")
	timelines, passing := read(text), read(look("HostedCluster birds/stork", "20s", degraded))
	judged := knowledge(t).Judge(timelines, passing)[0]
	var got []string
	for _, o := range judged.Observations {
		got = append(got, fmt.Sprintf("%s %s %s usual=%v final=%v", o.Age, o.Message, o.Health, o.Usual, o.Final))
	}
	if diff := cmp.Diff([]string{"16s a is down starting usual=true final=false", "30m0s c is down unhealthy usual=false final=true"}, got); diff != "" {
		t.Error(diff)
	}
	if got := states(judged.Healthy); got != "Degraded=True/UnavailableReplicas" {
		t.Errorf("beside it: %s", got)
	}
	if diff := cmp.Diff(read(text), timelines); diff != "" {
		t.Errorf("the input changed: %s", diff)
	}
	passing[0].Private = true
	if beside := knowledge(t).Judge(timelines, passing)[0].Healthy; beside != nil {
		t.Errorf("private text beside public: %v", beside)
	}
}
