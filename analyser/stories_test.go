package analyser_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
)

const secondJob = "periodic-ci-example-org-fleet-gitops-main-europe"

// A ruling is an analysis in brief. Changes go by their pull requests, 501 being the first.
type ruling struct {
	Verdict  verdict.Kind
	Action   verdict.Action
	Stopped  string // by this check
	Suspects []int
	Cleared  []int
	Findings []string
}

func rulingOf(a *analyser.Analysis) ruling {
	r := ruling{Verdict: a.Kind, Action: a.Action}
	if objections := a.Objections(); len(objections) > 0 {
		r.Stopped = objections[0].Name
	}
	for _, s := range a.Suspects {
		r.Suspects = append(r.Suspects, s.PullRequest)
	}
	for _, c := range a.Cleared {
		r.Cleared = append(r.Cleared, c.PullRequest)
	}
	for _, f := range a.Findings {
		r.Findings = append(r.Findings, f.ID)
	}
	return r
}

func provisionFails(line string) fx.Outcome { return fx.Outcome{State: "failure", Provision: line} }

func with(o fx.Outcome, change func(*fx.Outcome)) fx.Outcome { change(&o); return o }

// breaks is the story of a job that passes, takes the edits one by one, and then fails twice.
func breaks(failure fx.Outcome, edits ...fx.Edit) func(*fx.Fleet) {
	return func(f *fx.Fleet) {
		f.Nights(fx.Outcome{State: "success", Symptom: failure.Symptom, Unrecorded: failure.Unrecorded})
		for _, edit := range edits {
			f.Land("Change", edit)
		}
		f.Nights(failure, failure)
	}
}

const sharedFile = "env/ci/values.yaml"

// shared is breaks for the billing service, in a repository with one file for all its services.
func shared(edits ...fx.Edit) func(*fx.Fleet) {
	return func(f *fx.Fleet) {
		f.Land("Share", fx.Edit{File: sharedFile, New: "billing:\n  image:\n    tag: v1.0.0\n  port: 5432\nsearch:\n  image:\n    tag: v2.0.0\n"})
		breaks(provisionFails(`error: deployment "billing" exceeded its progress deadline`), edits...)(f)
	}
}

// quotaIn is the story of a quota error that names the module edge_cluster. That many
// files hold the name already, and the only change in the window adds one more.
func quotaIn(files int) func(*fx.Fleet) {
	naming := func(n int) fx.Edit {
		return fx.Edit{File: fmt.Sprintf("config/site-%d.yaml", n), New: "edge_cluster: {}\n"}
	}
	return func(f *fx.Fleet) {
		var sites []fx.Edit
		for n := range files {
			sites = append(sites, naming(n))
		}
		f.Land("Add sites", sites...)
		breaks(provisionFails("Error: NatGatewayLimitExceeded with module.edge_cluster.aws_nat_gateway.main"), naming(files))(f)
	}
}

func TestStories(t *testing.T) {
	nightly := history.Job{URL: rig.Address(fx.Nightly)}
	both := []history.Job{nightly, {URL: rig.Address(secondJob)}}
	newVariable := fx.Edit{File: "terraform/audit/variables.tf", New: "variable \"audit_sink_arn\" {}\n"}
	for name, tc := range map[string]struct {
		jobs []history.Job
		tell func(*fx.Fleet)
		want ruling
		// remark is a part of what speaks against the best suspect.
		remark string
	}{
		"the image that sets the failing condition, and not the newer one": {
			tell: fx.Guilty.Tell, want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{501, 503}},
		},
		"an image that has passed": {
			tell: fx.Innocent.Tell, want: ruling{"suspects", "none", "image-change", []int{502}, []int{501}, nil},
		},
		"a symptom is worth an experiment": {
			tell: breaks(fx.Unhealthy, fx.BumpOperator, fx.BumpLedger), want: ruling{"suspects", "draft", "proven", []int{501, 502}, nil, nil},
		},
		"a stale condition": {
			tell: breaks(with(fx.Unhealthy, func(o *fx.Outcome) { o.Stale = true }), fx.BumpOperator),
			want: ruling{"suspects", "none", "fresh-conditions", []int{501}, nil, []string{"stale-condition"}},
		},
		"a service that the failure names": {
			remark: "can be the victim",
			tell:   breaks(fx.LedgerCrash, fx.BumpLedger, fx.BumpOperator), want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{501, 502}},
		},
		"a longer name is another service": {
			tell: breaks(provisionFails(`error: deployment "ledger-api-gateway" exceeded its progress deadline`), fx.BumpLedger),
			want: ruling{"suspects", "none", "linked", []int{501}, nil, nil},
		},
		"a variable that a change introduced": {
			tell: breaks(provisionFails(`Error: the input variable "audit_sink_arn" is not set`), newVariable, fx.BumpLedger),
			want: ruling{"culprit", "none", "image-change", []int{501, 502}, nil, nil},
		},
		"a message of a script that has not changed": {
			tell: func(f *fx.Fleet) {
				f.Land("Wait", fx.Edit{File: "ci/wait.sh", New: "echo \"ERROR: the queue $1 never drained in time\"\n"})
				breaks(provisionFails("ERROR: the queue mail never drained in time"), fx.BumpLedger)(f)
			},
			want: ruling{"suspects", "none", "linked", []int{502}, nil, []string{"error-source"}},
		},
		"a likeness of wording": {
			remark: "nothing that is particular",
			tell:   breaks(provisionFails("Error: the AuditTrailCursor is stale"), fx.Edit{File: "jobs/audit/trail_cursor.py", New: "stale = True\n"}, fx.BumpLedger),
			want:   ruling{"suspects", "none", "image-change", []int{501, 502}, nil, nil},
		},
		"a word that the repository had already": {
			tell: breaks(provisionFails(`Error: invalid value for cidr_block`), fx.Edit{File: "terraform/edge/main.tf", New: "cidr_block = \"x\"\n"}),
			want: ruling{"suspects", "none", "image-change", []int{501}, nil, nil},
		},
		"infrastructure": {
			tell: breaks(fx.Quota, fx.BumpOperator), want: ruling{Verdict: "infrastructure", Action: "none", Stopped: "not-infrastructure", Suspects: []int{501}},
		},
		"an outage that shares a rare name with a change": {
			tell: quotaIn(1), want: ruling{"suspects", "none", "image-change", []int{502}, nil, nil},
		},
		"an outage that shares a common name with a change": {
			tell: quotaIn(9), want: ruling{Verdict: "infrastructure", Action: "none", Stopped: "not-infrastructure", Suspects: []int{502}},
		},
		"documentation is no suspect": {
			tell: breaks(fx.ReconcileError, fx.Document), want: ruling{Verdict: "unexplained", Action: "none", Stopped: "has-suspect"},
		},
		"a change outside the job's paths": {
			jobs: []history.Job{{URL: nightly.URL, Paths: []string{"terraform"}}},
			tell: breaks(fx.ReconcileError, fx.BumpOperator), want: ruling{Verdict: "unexplained", Action: "none", Stopped: "has-suspect"},
		},
		"commits that are only inferred": {
			remark: "inferred from their times",
			tell:   breaks(with(fx.ReconcileError, func(o *fx.Outcome) { o.Unrecorded = true }), fx.BumpOperator),
			want:   ruling{"suspects", "draft", "proven", []int{501}, nil, nil},
		},
		"a standing environment": {
			remark: "inferred from their times",
			jobs:   []history.Job{{URL: nightly.URL, Standing: true}},
			tell:   breaks(fx.ReconcileError, fx.BumpOperator), want: ruling{"suspects", "draft", "proven", []int{501}, nil, nil},
		},
		"a removed log": {
			tell: breaks(with(fx.ReconcileError, func(o *fx.Outcome) { o.Removed = true }), fx.BumpOperator),
			want: ruling{"suspects", "none", "log-seen", []int{501}, nil, []string{"missing-evidence"}},
		},
		"the tests' own repository moved": {
			tell: breaks(with(fx.ReconcileError, func(o *fx.Outcome) { o.Suite = strings.Repeat("7", 40) })),
			want: ruling{Verdict: "unexplained", Action: "none", Stopped: "has-suspect", Findings: []string{"other-repository-changed"}},
		},
		"two changes to one image are one suspect": {
			tell: breaks(fx.ReconcileError, fx.BumpOperator, fx.Edit{File: fx.BumpOperator.File, Old: "61", New: "62"}),
			want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{502}},
		},
		"a later bump joins once a build has failed alike with it": {
			tell: func(f *fx.Fleet) {
				breaks(fx.ReconcileError, fx.BumpOperator)(f)
				f.Land("Bump again", fx.Edit{File: fx.BumpOperator.File, Old: "61", New: "62"})
				f.Nights(fx.ReconcileError)
			},
			want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{501}},
		},
		"a later bump may be the fix": {
			tell: func(f *fx.Fleet) {
				breaks(fx.ReconcileError, fx.BumpOperator)(f)
				f.Land("Bump again", fx.Edit{File: fx.BumpOperator.File, Old: "61", New: "62"})
			},
			want: ruling{Verdict: "suspects", Action: "none", Stopped: "on-branch", Suspects: []int{501}},
		},
		"what else a later bump moves is no lead": {
			tell: func(f *fx.Fleet) {
				breaks(fx.LedgerCrash, fx.BumpOperator)(f)
				f.Land("Bump both", fx.Edit{File: fx.BumpOperator.File, Old: "61", New: "62"}, fx.BumpLedger)
				f.Nights(fx.LedgerCrash)
			},
			want: ruling{Verdict: "suspects", Action: "none", Stopped: "linked", Suspects: []int{501}},
		},
		"an image that went back before the failure": {
			tell: breaks(fx.ReconcileError, fx.BumpOperator, fx.BumpOperator.Undone()),
			want: ruling{"unexplained", "none", "has-suspect", nil, []int{502, 501}, nil},
		},
		"one failure is no pattern": {
			tell: func(f *fx.Fleet) { f.Nights(fx.Pass); f.Land("Bump", fx.BumpOperator); f.Nights(fx.ReconcileError) },
			want: ruling{"suspects", "none", "established", []int{501}, nil, nil},
		},
		"one failure that names the new image is": {
			tell: func(f *fx.Fleet) {
				f.Nights(fx.Pass)
				f.Land("Bump", fx.BumpLedger)
				f.Nights(provisionFails(`Failed to pull image "quay.io/example/ledger-api:1.15.0": manifest unknown`))
			},
			want: ruling{Verdict: "culprit", Action: "revert", Suspects: []int{501}},
		},
		"two different failures are not": {
			tell: func(f *fx.Fleet) {
				f.Nights(fx.Pass)
				f.Land("Bump", fx.BumpOperator)
				f.Nights(fx.Outcome{State: "failure", Reconcile: "secret not found"}, fx.ReconcileError)
			},
			want: ruling{"suspects", "none", "established", []int{501}, nil, nil},
		},
		"builds that say nothing widen the window": {
			tell: func(f *fx.Fleet) {
				f.Nights(fx.Pass)
				f.Land("Bump", fx.BumpOperator)
				f.Nights(fx.Quota, fx.Abort, fx.ReconcileError, fx.Quota, fx.ReconcileError, fx.Abort, fx.Running)
			},
			want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{501}},
		},
		"a new failure inside a red streak": {
			tell: func(f *fx.Fleet) {
				breaks(fx.ReconcileError, fx.BumpOperator)(f)
				f.Land("Bump", fx.BumpLedger)
				f.Nights(fx.LedgerCrash, fx.LedgerCrash)
			},
			want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{502}, Cleared: []int{501}},
		},
		"a flake": {
			tell: func(f *fx.Fleet) {
				breaks(fx.ReconcileError)(f)
				breaks(fx.ReconcileError, fx.BumpOperator)(f)
			},
			want: ruling{Verdict: "flake", Action: "none", Stopped: "not-flake", Suspects: []int{501}},
		},
		"a streak that a revert ended was no flake": {
			tell: func(f *fx.Fleet) {
				f.Nights(fx.Pass, fx.Pass)
				breaks(fx.ReconcileError, fx.BumpOperator)(f)
				f.Land("Revert", fx.BumpOperator.Undone())
				breaks(fx.ReconcileError, fx.BumpOperator)(f)
			},
			want: ruling{Verdict: "culprit", Action: "revert", Suspects: []int{503}, Cleared: []int{502}},
		},
		"an image that has moved on": {
			tell: func(f *fx.Fleet) {
				breaks(fx.ReconcileError, fx.BumpOperator)(f)
				f.Land("Revert", fx.BumpOperator.Undone())
			},
			want: ruling{"suspects", "none", "on-branch", []int{501}, nil, nil},
		},
		"an image that changed with its settings": {
			tell: func(f *fx.Fleet) {
				f.Nights(fx.Pass)
				f.Land("Bump", fx.BumpLedger, fx.Edit{File: fx.BumpLedger.File, Old: "8443", New: "9443"})
				f.Nights(fx.LedgerCrash, fx.LedgerCrash)
			},
			want: ruling{"suspects", "draft", "proven", []int{501}, nil, nil},
		},
		"a test that has never passed": {
			tell: func(f *fx.Fleet) {
				f.Nights(with(fx.Pass, func(o *fx.Outcome) { o.SkipsTests = true }))
				f.Land("Bump", fx.BumpOperator)
				f.Nights(fx.ReconcileError, fx.ReconcileError)
			},
			want: ruling{"suspects", "none", "passed-before", []int{501}, nil, nil},
		},
		"a tag that can move": {
			tell: func(f *fx.Fleet) {
				f.Land("Float", fx.Edit{File: fx.BumpLedger.File, Old: "1.14.0", New: "latest"})
				breaks(fx.LedgerCrash)(f)
			},
			want: ruling{"unexplained", "none", "has-suspect", nil, []int{501}, []string{"mutable-tag"}},
		},
		"a tag that can move, in two files and in a test's data": {
			tell: func(f *fx.Fleet) {
				floating := "image: quay.io/example/ledger-api:latest\n"
				f.Land("Float", fx.Edit{File: "eu/values.yaml", New: floating}, fx.Edit{File: "us/values.yaml", New: floating},
					fx.Edit{File: "testdata/values.yaml", New: "image: quay.io/example/ledger-api:main\n"})
				breaks(fx.LedgerCrash)(f)
			},
			want: ruling{"unexplained", "none", "has-suspect", nil, nil, []string{"mutable-tag"}},
		},
		"a tag that can move, in an outage": {
			tell: func(f *fx.Fleet) {
				f.Land("Float", fx.Edit{File: fx.BumpLedger.File, Old: "1.14.0", New: "latest"})
				breaks(provisionFails("Error: creating the database of ledger-api: api error InstanceQuotaExceeded: the quota is exceeded"))(f)
			},
			want: ruling{"infrastructure", "none", "not-infrastructure", nil, []int{501}, nil},
		},
		"every Saturday": {
			tell: func(f *fx.Fleet) {
				f.Nights(fx.Pass, fx.Pass, fx.Pass, fx.Pass, fx.Quota)
				f.Nights(slices.Repeat([]fx.Outcome{fx.Pass, fx.Pass, fx.Pass, fx.Pass, fx.Pass, fx.Pass, fx.Quota}, 2)...)
			},
			want: ruling{Verdict: "infrastructure", Action: "none", Stopped: "not-infrastructure", Findings: []string{"weekday-pattern"}},
		},
		"another job passes with the change": {
			remark: "in europe passed with it",
			jobs:   both,
			tell:   func(f *fx.Fleet) { breaks(fx.ReconcileError, fx.BumpOperator)(f); f.Run(secondJob, fx.Pass) },
			want:   ruling{"suspects", "draft", "proven", []int{501}, nil, nil},
		},
		"another job is green without running the test": {
			jobs: both,
			tell: func(f *fx.Fleet) {
				breaks(fx.ReconcileError, fx.BumpOperator)(f)
				f.Run(secondJob, with(fx.Pass, func(o *fx.Outcome) { o.SkipsTests = true }))
			},
			want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{501}},
		},
		"another job passes without deploying the change": {
			jobs: []history.Job{nightly, {URL: rig.Address(secondJob), Paths: []string{"terraform/**"}}},
			tell: func(f *fx.Fleet) { breaks(fx.ReconcileError, fx.BumpOperator)(f); f.Run(secondJob, fx.Pass) },
			want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{501}},
		},
		"another job failed alike before the change": {
			jobs: both,
			tell: func(f *fx.Fleet) {
				f.Nights(fx.Pass)
				f.Run(secondJob, fx.ReconcileError)
				f.Land("Bump", fx.BumpOperator)
				f.Nights(fx.ReconcileError, fx.ReconcileError)
			},
			want: ruling{"unexplained", "none", "has-suspect", nil, []int{501}, nil},
		},
		"one failure in each of two jobs is a pattern": {
			jobs: both,
			tell: func(f *fx.Fleet) {
				f.Nights(fx.Pass)
				f.Land("Bump", fx.BumpOperator)
				f.Nights(fx.ReconcileError)
				f.Run(secondJob, fx.ReconcileError)
			},
			want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{501}},
		},
		"a renamed job keeps its history": {
			jobs: []history.Job{{URL: nightly.URL, Formerly: []string{rig.Address(secondJob)}}},
			tell: func(f *fx.Fleet) {
				f.Run(secondJob, fx.Pass)
				f.Land("Bump", fx.BumpOperator)
				f.Nights(fx.ReconcileError, fx.ReconcileError)
			},
			want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{501}},
		},
		"a failure that outlives the revert": {
			tell: func(f *fx.Fleet) {
				breaks(fx.ReconcileError, fx.BumpOperator)(f)
				f.Land("Revert", fx.BumpOperator.Undone())
				f.Nights(fx.ReconcileError)
			},
			want: ruling{"unexplained", "none", "has-suspect", nil, []int{501}, nil},
		},
		"a failure that keeps coming and going": {
			tell: func(f *fx.Fleet) {
				f.Nights(fx.LedgerCrash, fx.Pass, fx.LedgerCrash, fx.Pass, fx.LedgerCrash)
				breaks(fx.LedgerCrash, fx.BumpLedger)(f)
			},
			want: ruling{Verdict: "flake", Action: "none", Stopped: "not-flake", Suspects: []int{501}},
		},
		"the old image is the one that fails": {
			tell: breaks(provisionFails(`Failed to pull image "quay.io/example/ledger-api:1.14.0": manifest unknown`), fx.BumpLedger),
			want: ruling{"suspects", "none", "linked", []int{501}, nil, nil},
		},
		"a tag under its service's key, in a shared file": {
			tell: shared(fx.Edit{File: sharedFile, Old: "v1.0.0", New: "v1.0.1"}, fx.Edit{File: sharedFile, Old: "v2.0.0", New: "v2.0.1"}),
			want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{502, 503}},
		},
		"a setting under the same key is a rival": {
			remark: "also points to #503",
			tell:   shared(fx.Edit{File: sharedFile, Old: "v1.0.0", New: "v1.0.1"}, fx.Edit{File: sharedFile, Old: "5432", New: "1"}),
			want:   ruling{"suspects", "draft", "proven", []int{502, 503}, nil, nil},
		},
		"a word of Kubernetes' own names no image": {
			tell: breaks(provisionFails(`Error: invalid container image: the pod template has no service port`), fx.BumpLedger),
			want: ruling{"suspects", "none", "linked", []int{501}, nil, nil},
		},
		"another image in HyperShift's chart sets no condition": {
			tell: func(f *fx.Fleet) {
				f.Land("Add", fx.Edit{File: fx.BumpOperator.File, New: "externalDns:\n  image:\n    tag: v3.0.0\n"})
				breaks(fx.ReconcileError, fx.Edit{File: fx.BumpOperator.File, Old: "v3.0.0", New: "v3.0.1"})(f)
			},
			want: ruling{"suspects", "draft", "proven", []int{502}, nil, nil},
		},
		"production's copy of an image": {
			remark: "production's copy",
			tell: func(f *fx.Fleet) {
				production := fx.Edit{File: "overlays/prod/kustomization.yaml", New: "images:\n- name: quay.io/example/ledger-api\n  newTag: 1.13.0\n"}
				f.Land("Pin", production)
				breaks(fx.LedgerCrash, fx.Edit{File: production.File, Old: "1.13.0", New: "1.14.0"})(f)
			},
			want: ruling{"suspects", "draft", "proven", []int{502}, nil, nil},
		},
		"a test that begins to fail behind an old failure": {
			tell: func(f *fx.Fleet) {
				const old = "=== RUN   TestOld\n    old_test.go:1: panic: the old fault\n--- FAIL: TestOld (1s)\n=== RUN   TestLedger\n"
				f.Nights(fx.Outcome{State: "failure", Tests: old + "--- PASS: TestLedger (1s)"})
				f.Land("Bump", fx.BumpLedger)
				both := fx.Outcome{State: "failure", Tests: old + "    ledger_test.go:1: ledger-api is not ready\n--- FAIL: TestLedger (1s)"}
				f.Nights(both, both)
			},
			want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{501}},
		},
		"a link to a change's settings is no reason to revert its image": {
			tell: func(f *fx.Fleet) {
				f.Nights(fx.Pass)
				f.Land("Both", fx.BumpOperator, fx.Edit{File: fx.BumpLedger.File, Old: "8443", New: "9443"})
				f.Nights(fx.LedgerCrash, fx.LedgerCrash)
			},
			want: ruling{"suspects", "none", "pin-linked", []int{501}, nil, nil},
		},
		"a quota on what a change added": {
			tell: breaks(fx.Quota, fx.Edit{File: "terraform/spare/main.tf", New: "resource \"aws_vpc\" \"spare\" {}\n"}, fx.BumpLedger),
			want: ruling{"suspects", "none", "image-change", []int{501, 502}, nil, nil},
		},
		"a setting that lands again, and that the log never names": {
			tell: func(f *fx.Fleet) {
				unnamed := provisionFails("Error: the checksum does not match")
				breaks(unnamed, fx.HighAvailability)(f)
				f.Land("Revert", fx.HighAvailability.Undone())
				breaks(unnamed, fx.HighAvailability, fx.BumpLedger)(f)
			},
			want: ruling{"suspects", "none", "image-change", []int{503, 504}, nil, nil},
		},
		"a setting that went back before the failure": {
			tell: breaks(fx.Unhealthy, fx.HighAvailability, fx.HighAvailability.Undone()),
			want: ruling{"unexplained", "none", "has-suspect", nil, []int{502, 501}, nil},
		},
		"a rerun of the old commit passes": {
			tell: func(f *fx.Fleet) {
				f.Nights(fx.Pass, fx.Pass)
				breaks(fx.ReconcileError, fx.BumpOperator)(f)
				f.Git("switch", "--quiet", "--detach", "HEAD~")
				f.Nights(fx.Pass)
				f.Git("switch", "--quiet", "main")
				f.Nights(fx.ReconcileError)
			},
			want: ruling{Verdict: "culprit", Action: "revert", Suspects: []int{501}},
		},
		"another architecture's test passes": {
			jobs: both,
			tell: func(f *fx.Fleet) {
				f.Nights(fx.Outcome{State: "success", Tests: "--- PASS: TestPool/arm64 (1s)"})
				f.Land("Bump", fx.BumpLedger)
				broken := fx.Outcome{State: "failure", Tests: "=== RUN   TestPool/arm64\n    pool_test.go:1: ledger-api is not ready\n--- FAIL: TestPool/arm64 (1s)"}
				f.Nights(broken, broken)
				f.Run(secondJob, fx.Outcome{State: "success", Tests: "--- PASS: TestPool/amd64 (1s)"})
			},
			want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{501}},
		},
		"an unchanged service fails too": {
			remark: "also names hypershift-operator",
			tell:   breaks(provisionFails("error: ledger-api and hypershift-operator are not ready"), fx.BumpLedger),
			want:   ruling{"suspects", "draft", "proven", []int{501}, nil, nil},
		},
		"the error names a setting that another change made": {
			tell: func(f *fx.Fleet) {
				f.Land("Add", fx.Edit{File: "terraform/db.tf", New: "max_connections = 500\n"})
				exhausted := provisionFails(`error: deployment "ledger-api" failed: max_connections is reached`)
				breaks(exhausted, fx.BumpLedger, fx.Edit{File: "terraform/db.tf", Old: "500", New: "5"})(f)
			},
			want: ruling{"suspects", "draft", "proven", []int{502, 503}, nil, nil},
		},
		"a sidecar of the service that fails": {
			tell: func(f *fx.Fleet) {
				f.Land("Add", fx.Edit{File: fx.BumpLedger.File, New: "metrics:\n  image: quay.io/example/statsd-exporter:v7.0.0\n"})
				breaks(fx.LedgerCrash, fx.Edit{File: fx.BumpLedger.File, Old: "v7.0.0", New: "v7.0.1"})(f)
			},
			want: ruling{"suspects", "draft", "proven", []int{502}, nil, nil},
		},
		"another environment fails with its own copy of the image": {
			jobs: []history.Job{{URL: nightly.URL, Paths: []string{"argocd"}}, {URL: rig.Address(secondJob), Paths: []string{"stage"}}},
			tell: func(f *fx.Fleet) {
				f.Land("Stage", fx.Edit{File: "stage/values.yaml", New: "image: quay.io/example/ledger-api:1.15.0\n"})
				breaks(fx.LedgerCrash, fx.BumpLedger)(f)
				f.Run(secondJob, fx.LedgerCrash)
			},
			want: ruling{Verdict: "suspects", Action: "draft", Stopped: "proven", Suspects: []int{502}},
		},
		"no pass within the look-back": {
			tell: func(f *fx.Fleet) {
				breaks(fx.ReconcileError, fx.BumpOperator)(f)
				f.Nights(slices.Repeat([]fx.Outcome{fx.ReconcileError}, history.DefaultLookback)...)
			},
			want: ruling{Verdict: "unexplained", Action: "none", Stopped: "has-window", Findings: []string{"look-back-bound"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fleet := rig.Fleet(t)
			tc.tell(fleet)
			a := rig.Analyse(t, rig.Local(t, fleet, tc.jobs...), fleet)
			if diff := cmp.Diff(tc.want, rulingOf(a)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", a.Summary, diff)
			}
			if tc.remark != "" && !strings.Contains(strings.Join(a.Suspects[0].Against, " "), tc.remark) {
				t.Errorf("the remarks are %q, with no %q", a.Suspects[0].Against, tc.remark)
			}
			if (a.Patch != "") != (a.Action != verdict.None) || a.Next == "" {
				t.Errorf("action %s comes with the patch %q and the advice %q", a.Action, a.Patch, a.Next)
			}
		})
	}
}
