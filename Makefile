.PHONY: build test race lint bench fuzz

build:
	CGO_ENABLED=0 go build -tags disable_grpc_modules -o bin/ci-analyser ./cmd/ci-analyser

# Needs only Go and git. Tests that need Chromium or Helm skip without them.
test:
	go test -timeout 20m ./...

# GOFLAGS reaches the command that the tests build, too.
race:
	GOFLAGS="$$(go env GOFLAGS) -race" go test -timeout 45m ./...

lint:
	test -z "$$(gofmt -l $$(git ls-files '*.go') | tee /dev/stderr)"
	go vet ./...
	golangci-lint run
	actionlint .github/workflows/*.yaml deploy/actions/*.yaml
	helm lint --quiet --set image.repository=example deploy/chart
	goreleaser check

# docs/measurements.md says what BENCH_LOGS, GITOPS_CLONE and BENCH_SCALE are.
bench:
	go test -run '^$$' -bench . -benchtime 1x -timeout 60m -v ./cmd/ci-analyser

FUZZTIME ?= 20s
fuzz:
	grep -r --include='*_test.go' -o '^func Fuzz\w*' . | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) "$$(dirname $$file)" || exit; \
	done
