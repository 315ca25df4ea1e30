.PHONY: build install test test-all race lint bench fuzz

# The tag leaves out gRPC, which the GCS client does not use here.
build install: export CGO_ENABLED = 0
TAGS = -tags disable_grpc_modules

build:
	go build $(TAGS) -o bin/ci-analyser ./cmd/ci-analyser

install:
	go install $(TAGS) ./cmd/ci-analyser

# Needs only Go and git. With -short, sweeps and simulations take a fixed sample.
test:
	go test -short -timeout 20m ./...

# Tests that need Chromium, Helm, SeaweedFS or a registry skip without them.
test-all:
	go test -timeout 20m ./...
	go test -timeout 20m ./bot -run TestHalfSeenNothingChanges -every-read

# GOFLAGS reaches the command that the tests build, too.
race:
	GOFLAGS="$$(go env GOFLAGS) -race" go test -short -timeout 45m ./...

lint:
	test -z "$$(gofmt -l $$(git ls-files '*.go') | tee /dev/stderr)"
	go vet ./...
	golangci-lint run
	actionlint .github/workflows/*.yaml deploy/actions/*.yaml
	@# actionlint reads only workflows, so it gets the action's steps as those of one.
	{ echo "on: {workflow_call: {inputs: {args: {type: string}, aws-config: {type: string}}}}"; \
	  printf 'jobs:\n action:\n  runs-on: ubuntu-latest\n'; sed -n '/^  steps:/,$$p' action.yml; } | actionlint -stdin-filename action.yml -
	helm lint --quiet --set image.repository=example deploy/chart
	goreleaser check

# docs/measurements.md says what BENCH_LOGS, GITOPS_CLONE and BENCH_SCALE are.
bench:
	go test -run '^$$' -bench . -benchtime 1x -timeout 60m -v ./cmd/ci-analyser

# A number of runs, since go test sometimes reports the end of a duration as a failure.
FUZZTIME ?= 30000x
fuzz:
	grep -r --include='*_test.go' -o '^func Fuzz\w*' . | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 0s "$$(dirname $$file)" || exit; \
	done
