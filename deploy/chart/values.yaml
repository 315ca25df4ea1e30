# No image is published: build deploy/Containerfile, and name it here.
image:
  repository: ""
  tag: latest

# Until this is true, the bot only prints what it would do.
write: false

# The job runs every hour at this minute. The run in digestHour (UTC) posts the digest.
minute: 17
digestHour: 7

# ci-analyser.yaml, as docs/configuration.md describes it.
config:
  repository: example-org/fleet-gitops
  jobs:
    - url: https://prow.example.com/job-history/gs/example-results/logs/periodic-example-nightly

# A Secret with any of the keys GITHUB_TOKEN, SLACK_WEBHOOK_URL and OPENAI_API_KEY. It need not exist.
# Its keys are also files in /var/run/ci-analyser, for gcs.credentials.
secretName: ci-analyser

# Other variables, such as GITHUB_API_URL.
env: {}

# A PersistentVolumeClaim that keeps the cache between runs.
cacheClaimName: ""

# Set to null on OpenShift, which picks the group itself.
fsGroup: 65532

resources:
  requests:
    cpu: 500m
    memory: 512Mi
  limits:
    memory: 2Gi
