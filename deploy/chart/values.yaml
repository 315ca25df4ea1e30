# No image is published: build deploy/Containerfile, and name it here.
image:
  repository: ""
  tag: latest # quote one such as "1.0" or "0123456", whose zeros YAML would drop

# Until this is true, the bot only prints what it would do.
write: false

# The job runs every hour at this minute. The run in digestHour (UTC) posts the digest.
minute: 17
digestHour: 7

# ci-analyser.yaml, as docs/configuration.md describes it. Helm would merge any default into yours.
#
#   config:
#     repository: example-org/fleet-gitops
#     jobs:
#       - url: https://prow.example.com/job-history/gs/example-results/logs/periodic-example-nightly
config: {}

# A Secret with any of the keys GITHUB_TOKEN, SLACK_WEBHOOK_URL, SLACK_BOT_TOKEN, JIRA_EMAIL, JIRA_API_TOKEN,
# OPENAI_API_KEY, ANTHROPIC_API_KEY, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_CONFIG, which is an AWS
# configuration or credentials file. It need not exist. Its keys are also files in /var/run/ci-analyser, for gcs.credentials.
secretName: ci-analyser

# Other variables, such as GITHUB_API_URL.
env: {}

# Without a volume, each run starts with an empty cache. Set cacheSize, such as 2Gi, for the
# chart to claim one, or cacheClaimName for a PersistentVolumeClaim of your own.
cacheSize: ""
cacheStorageClass: ""
cacheClaimName: ""

# Set to null on OpenShift, which picks the group itself.
fsGroup: 65532

resources:
  requests:
    cpu: 500m
    memory: 512Mi
  limits:
    memory: 2Gi
