# What the wording of a log line says about it. The Extension type in rules.go
# describes each list, and pattern.go the patterns. Lines are matched without their
# colours, prefixes, indentation and "file.go:12:" prefix.

infrastructure:
  - kind: lease
    check: Check the lease server (Boskos) and whether the job's pool of accounts or clusters is used up.
    match:
      [failed to acquire lease for, could not acquire ci resource, "boskos*resource* not found", "boskos*fail* to",
       "failed to *boskos", "unable to *boskos", "could not *boskos", failed to acquire a resource, "acquire*: resources not found"]
    unless: [/boskos/]
    reasons:
      [acquiring_lease, releasing_lease, acquiring_ip_pool_lease, releasing_ip_pool_lease,
       acquiring_cluster_claim, releasing_cluster_claim, executing_lease_proxy]

  - kind: registry
    check: &registry-failed Check the registry's status page and its rate limits for this account.
    match: &unavailable
      [toomanyrequests, too many requests, 500 internal server error, bad gateway, service unavailable,
       gateway timeout, gateway time-out, "status: 50*", "status code 50*", "status code: 50*", "returned error: 50*",
       "returned error: 429", i/o timeout, tls handshake timeout, connection timed out, connection reset by peer,
       client.timeout exceeded, unexpected eof, '": eof', no such host, server misbehaving,
       temporary failure in name resolution, temporary failure resolving, network is unreachable, '": context deadline exceeded',
       internal_error; received from peer, fetch timed out]
    with:
      [pull image, pulling image, pull the image, pull and unpack image, push image, pushing image, read image,
       errimagepull, pinging container registry, reading manifest, reading blob, writing blob, "docker://", pull rate limit,
       failed to resolve source metadata, failed to resolve reference, requesting bearer token, trying to reuse blob,
       "https://*/v2/*/manifests/", "https://*/v2/*/blobs/", 'https://*/v2/"']
    unless: &own-registries [manifest unknown, .svc, localhost, 127.0.0.1, .apps., ":5000"]
  # Only registries' clients word their errors so.
  - kind: registry
    check: *registry-failed
    match: ["toomanyrequests:", "received unexpected http status: 5*"]
    not_in_assertion: true
    unless: *own-registries

  - kind: quota
    check: Check the cloud account's quotas and rate limits, and look for resources that earlier runs leaked.
    match:
      ["*limitexceeded", "*quotaexceeded", quota_exceeded, quota exceeded, "quota '*' exceeded", quota has been exceeded,
       "exceeding approved * quota", "exceeded your * quota", insufficient regional quota, missingquota,
       "maximum number of * has been reached", toomanybuckets, toomanyloadbalancers, "throttling: rate exceeded",
       throttlingexception, api rate limit exceeded]
    # These belong to the cluster under test, or to a test that only names the error.
    unless:
      [resourcequota, disk quota, backofflimitexceeded, "*memorylimitexceeded", "*sizelimitexceeded", "*retrylimitexceeded",
       to equal, not equal, to contain, want, "expected *, got"]

  - kind: capacity
    check: The cloud had no machines to give. Check its status page, or try another zone or machine type.
    match:
      [insufficientinstancecapacity, insufficientcapacity, "zone_resource_pool_exhausted*", does not have enough resources available,
       allocationfailed, zonalallocationfailed, "overconstrained*allocationrequest", skunotavailable, "not have sufficient*capacity"]

  # Another service's 5xx or 429. An answer that a test asserts on is the product's own.
  - kind: service
    check: The cloud's own API failed. Check its status page.
    server_error: true
    match: &cloud-sdk
      ["operation error *https response error", "an error occurred (*) when calling the * operation", "googleapi: error",
       "status code: *, request id:", "response *error code:", "statuscode=*code=\"*", "error: (gcloud.*)*httperror"]
  - kind: service
    check: &service-failed A service that the job depends on failed. Check its status page.
    server_error: true
    match: &well-known-services
      ["https://github.com", "https://api.github.com", githubusercontent.com, "/@v/", "verifying module", "verifying go.mod", golang.org/lookup/, "https://go.dev",
       "https://*.googleapis.com", "https://*.amazonaws.com", management.azure.com, "*.whl", "/-/*.tgz", "^npm err*http*",
       registry.terraform.io, releases.hashicorp.com, galaxy.ansible.com, mirror.openshift.com, dl.k8s.io, get.helm.sh,
       "unable to access 'https://", rpc failed, "failed to fetch http*", "lookup github.com", "/simple/"]
    unless: &own-hosts [.svc, .local, localhost, 127.0.0.1, .apps., .elb., .execute-api., eks.amazonaws.com, "runbook*"]
  - kind: service
    check: *service-failed
    server_error: true
    match: ["http*"]
    public_host: true
    not_in_assertion: true
    unless: *own-hosts
  - kind: service
    check: *service-failed
    server_error: true
    match: ["download*", "upload*", "publish*"]
    not_in_assertion: true
    unless: *own-hosts

  - kind: cloud
    check: The cloud's API refused a request. Check the account's credentials, permissions and resources, and what the provider has changed.
    match: *cloud-sdk
    # With status 200, the cloud only relays the answer of a provider, which may be the product under test.
    unless: [to equal, not equal, to contain, want, "expected *, got", response 200, .svc, localhost, 127.0.0.1]

  - kind: network
    check: Check DNS, the proxy and the remote service's status from the build cluster.
    match:
      [could not resolve host, unable to resolve host, no such host, name or service not known, server misbehaving, enotfound, eai_again,
       temporary failure in name resolution, temporary failure resolving, i/o timeout, tls handshake timeout, connection timed out,
       connection reset by peer, network is unreachable, "curl: (7)", "curl: (28)", "curl: (35)"]
    public_host: true
    not_in_assertion: true
    unless: *own-hosts
  - kind: network
    check: &download-failed A download failed. Check that its address still works from the build cluster.
    match: *unavailable
    with: *well-known-services
    unless: *own-hosts
  - kind: network
    check: *download-failed
    match:
      ["failed to download", "error downloading", "download failed", "could not download", "unable to download", "failed to fetch",
       "could not transfer artifact", "failed to retrieve", "error while installing"]
    public_host: true
    not_in_assertion: true
    unless: *own-hosts
  - kind: network
    check: *download-failed
    match:
      [failed to download metadata for repo, all mirrors were tried, no more mirrors to try, "rpc failed; curl", "curl: (18)",
       "fatal: unable to access*timed out", "could not resolve host: *.com", "could not resolve host: *.org", "could not resolve host: *.io",
       "could not resolve host: *.net", "could not resolve host: *.dev"]
    unless: [.svc, .local, .apps., "host: api.*.*.*"]

  - kind: missing image
    check: An image that the job starts from does not exist. Check the job's base images, and the job that should publish it.
    operator: ["unable to import tag*not found", "unable to import tag*manifest unknown", "could not resolve base image*not found"]

  - kind: build cluster
    check: Check the build cluster's capacity and health; the job's own code was not at fault.
    operator:
      [pod pending for more than, "didn't start running within", nodes are available, pod has not been scheduled, evicted,
       the node was low on resource, "pod*was deleted", "etcdserver:", failed to create pod sandbox, node shutdown,
       failed to create or restart, "http2: client connection lost", reason fetchsourcefailed, reason pullbuilderimagefailed,
       "^init container * failed", "^container * could not start", "^the job's pod failed"]
    match: [cannot connect to the docker daemon, errors during bulk transfer, blobs because they do not exist remotely]
    # A change that does not merge fails the init containers too.
    unless: [manifest unknown, cloning the appropriate refs failed, failed to clone refs, merge conflict]
    reasons:
      [pod_pending, initializing_namespace, creating_service_account, creating_roles, binding_roles, create_dockercfg_secrets,
       gsm_client, resolving_inputs, tagging_input_image, tagging_output_image, promoting_images, executing_post,
       writing_parameters, serving_rpms]

  - kind: build cluster
    check: A disk is full. Check what the job writes, and the space on the machine that ran it.
    match: [no space left on device, disk quota exceeded]
    not_in_assertion: true
    unless: *own-hosts

  - kind: release payload
    check: Check the release controller and that the payload which the job asks for exists.
    reasons:
      [resolving_release, reading_release, importing_release, assembling_release, creating_release, invalid_release,
       creating_release_images, creating_stable_images, resolving_cli_override]

noise:
  # Prow and ci-operator
  - error executing test process$
  - wrapped process failed
  - failed to execute wrapped command
  - "^process*grace period"
  - ^could not kill process
  - containerfailed one or more containers exited
  - "^container * exited with code *, reason error"
  - ^link to step on registry
  - ^link to job on registry
  - ^some steps failed
  - "^step * after *"
  - "^found * events for pod"
  - "skipped directory * when creating secret"
  - contained potentially sensitive information
  # Shells and build tools
  - "^+"
  - "^travis_*"
  - "^$ "
  - "^the command * exited with 0."
  - not a problem with npm
  - "^done. your build exited"
  - "-> /*.log$"
  - "^-\t" # a diff
  - "^make*: *error"
  - "^make*: leaving directory"
  - "^make*: entering directory"
  - "^exit status *"
  - "^error: exit status"
  - ^command terminated with exit code
  - "^traceback (most recent call last)"
  - "^during handling of the above exception"
  - "^the above exception was the direct cause"
  - "^raise "
  - '^file "*", line'
  - "^goroutine *]:$"
  - "^panic("
  - "^runtime.*"
  - "^go: downloading"
  - "^play recap"
  - "ok=*changed=*failed=*"
  - "^task ["
  - build did not complete successfully
  - a complete log of this run can be found
  - "^name* age$"
  - build failed. not running target
  - "(0x*)$"
  - "({0x*)$"
  - "(...)$"
  - "^'*' -> '*'$"
  # Test runners' own accounts
  - ^fail$
  - "^fail\t"
  - "^fail  "
  - "^=== errors$"
  - "^ok  "
  - "^--- fail"
  - "^--- pass"
  - "^--- skip"
  - "^=== run"
  - "^=== pause"
  - "^=== cont"
  - "^=== skip*"
  - "^=== fail*"
  - "= failures ="
  - "= errors ="
  - "^=*failed* in *=$"
  - "^//* failed in *"
  - "^error during *: exit status *"
  - unwelcome but acceptable
  - "so they cause this test-case to fail:$"
  - ^failed during setup$
  - ^failed during collection$
  - ^failed during cleanup$
  - "^___"
  - "^•"
  - "^[fail] *[it]"
  - "^[fail] *each]"
  - "^[fail] *all]"
  - "^[fail] *suite]"
  - "^[timedout] *[it]"
  - "^[interrupted] *[it]"
  - "^[timeout...]"
  - "^[panicked!]"
  - "^[panic!]"
  - "^[failed] in ["
  - "^[panicked] in ["
  - "^[timedout] in ["
  - "^[it]"
  - "^in [*] at:"
  - "^> enter"
  - "^< exit"
  - "^step:"
  - "^end step:"
  - '^{"time":*"action":'
  - '^{"action":'
  - " >>$"
  - "^<< "
  - "^fail! --"
  - "^success! --"
  - ^summarizing
  - "^attempt #* failed"
  - ^ginkgo ran
  - ^ginkgo exit error
  - ^test suite failed
  - ^there were failures detected
  - ^there were additional failures detected
  - "^done * tests"
  - "^started: "
  - "^passed: ("
  - "^failed: ("
  - "^skipped: ("
  - "^skip ["
  - "^[sig-*"
  - " [sig-*[suite:*]$"
  - "^failing tests:"
  - "^failing invariants:"
  - "^flaky tests:"
  - "test failures:$"
  - tests failed during this blip
  - ^failed$
  - "^observed * invalid at rv *:$"
  - "^observed invalid * state after"
  # The OpenShift installer's advice
  - the cluster should be accessible for troubleshooting
  - "msg=https://*"
  - "msg=  with "
  - "msg=  on *.tf line"
  - level=error$
  - level=error msg=$
  - subcommand can then be used to continue

harmless:
  - "^warning:"
  - " warning: "
  - "[warn*]"
  - "[info]"
  - "[debug]"
  - retrying
  - will retry
  - trying again
  - retries left
  - continuing
  - attempted to gather
  - ignoring
  - (ignored)
  - "non-fatal"
  - "0 failed"
  - "0 errors"
  - "failed: 0"
  - "failures: 0"
  - "errors: 0"
  - no error*
  - without error*
  - not degraded
  - "(exception: "

crashes:
  - "^panic: "
  - "^fatal error: "
  - "^warning: data race"
  - "^process did not finish before"
  - reason oomkilled
  - "segmentation fault*core dumped"

errors:
  - ^error
  - "panicked at"
  - ^fatal
  - "^erro["
  - "^fata["
  - "^fail:"
  - "^failed:"
  - "^failure:"
  - "^e: "
  - "^curl: ("
  - "^[interrupted]"
  - "^not ok"
  - "^❌"
  - "^! [*rejected]"
  - " error: "
  - " fail: "
  - " failed: "
  - " fatal: "
  - "[error]"
  - "[fatal]"
  - "^[fail]"
  - ": line *: "
  - ^received signal.

trouble:
  [fail, fails, failed, failing, failure, failures, error, errors, errored, fatal, panic, exception, unable to, could not,
   "couldn't", cannot, "can't", did not, "didn't", timed out, timeout waiting, timeout expired, timeout reached, timeout exceeded,
   deadline exceeded, exceeded, invalid, incorrect, unexpected, degraded, unhealthy, unavailable, not available, not ready,
   notready, missing, aborted, aborting, killed, giving up, never, canceled, cancelled, out of date, received interrupt]

causes:
  - not found
  - could not find
  - notfound
  - "nosuch*"
  - no such
  - does not exist
  - "doesn't exist"
  - "doesn't have"
  - already exists
  - manifest unknown
  - unknown flag
  - unknown field
  - unknown command
  - flag provided but not defined
  - "undefined:"
  - unbound variable
  - syntax error
  - denied
  - "accessdenied*"
  - forbidden
  - unauthorized
  - "x509:"
  - connection refused
  - no route to host
  - no space left
  - read-only file system
  - too many open files
  - text file busy
  - exec format error
  - operation not permitted
  - i/o timeout
  - tls handshake timeout
  - the object has been modified
  - "signal: killed"
  - out of memory
  - oomkilled
  - crashloopbackoff
  - createcontainerconfigerror
  - failed to pull image
  - failed to reconcile
  - failed calling webhook
  - denied the request
  - is invalid
  - is required
  - is not set
  - no matches for kind
  - not satisfiable
  - unavailable replicas
  - nil pointer dereference
  - out of range
  - "cluster operator* not available"
  - "cluster operator* degraded"
  - "cluster operator* available is false"
  - inconsistent vendoring
  - missing go.sum entry
  - "conflict (content)"
  - unexpected error code
  - bootstrap failed to complete

symptoms:
  # What tidying up says about things that were never made
  - "cannot stat *: no such file"
  - "localhost:8080*refused"
  - current-context is not set
  - no context exists
  # What a failure looks like from outside
  - is not recoverable
  - returned status
  - progress deadline
  - waiting for
  - "waitingfor*"
  - failed to wait
  - did not become
  - context canceled
  - execution cancelled
  - imagepullbackoff
  - log bundle
  - must-gather

timeouts: [timed out, deadline exceeded, did not finish before, did not complete within, did not finish within,
  timeout waiting, timeout while waiting, timeout occurred]

waits: [waiting for, waiting on, not ready, not yet, still pending]

summaries:
  # Exits
  - exit status
  - exit code
  - exited with
  - non-zero
  - "failed * times."
  # Totals
  - "====="
  - "fail, * pass, * skip"
  - "passed*failed"
  - "failed*passed"
  - "tests*failure*"
  - "examples*failure*"
  - "tests*assertions"
  - "runs*assertions"
  - "executed * of"
  - total time
  # Wrappers
  - "tests failed"
  - "test failed"
  - "tests unsuccessful"
  - "suite* failed"
  - "check failed$"
  - "build failed"
  - "build failure"
  - "job failed"
  - "compilation failed"
  - "provision* failed$"
  - "pipeline* failed"
  - "state: failed$"
  - command failed
  - upgrade failed
  - installation failed
  - failed to push some refs
  - "recipe for target"
  - "execution failed for task"
  - "failed to execute goal"
  - "test summary"
  - "^npm err*"
  - "see*for details"
  - see above
  - one or more
  - due to previous
  - "the build * failed after"
  - "build error: "
  - "^init container * cloning the appropriate refs failed"

assertions: [expected, expecting, want, wanted, got, should, mismatch, not equal, assert*, "error trace:", unexpected error, timed out after]

recoveries: [^successfully, "^succeeded", condition met$]

teardown: ["*gather*", "*deprovision*", "*teardown*", "*destroy*", "*cleanup*", "*-dump*"]
