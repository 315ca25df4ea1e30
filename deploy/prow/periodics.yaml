# Two periodics that read ci-analyser.yaml from the root of the GitOps repository. They run
# in different hours, so they never overlap, and only read until you set --write=true.
# For any other secret, add its key to the Secret and a NAME_FILE variable to both, as for GITHUB_TOKEN.
periodics:
  - name: periodic-ci-analyser
    cron: "17 0-6,8-23 * * *"
    max_concurrency: 1
    decorate: true
    decoration_config:
      timeout: 40m
      censor_secrets: true
    extra_refs:
      - org: example-org
        repo: fleet-gitops
        base_ref: main
    spec:
      automountServiceAccountToken: false
      containers:
        - image: registry.example.com/ci-analyser:VERSION
          command: [ci-analyser]
          args: [run, --write=false]
          env:
            - {name: XDG_CACHE_HOME, value: /tmp/cache}
            - {name: GITHUB_TOKEN_FILE, value: /etc/ci-analyser/GITHUB_TOKEN}
            - {name: AWS_CONFIG_FILE, value: /etc/ci-analyser/AWS_CONFIG}
            - {name: AWS_SHARED_CREDENTIALS_FILE, value: /etc/ci-analyser/AWS_CONFIG}
          volumeMounts:
            - {name: secrets, mountPath: /etc/ci-analyser, readOnly: true}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            runAsNonRoot: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: secrets
          secret: {secretName: ci-analyser}
  - name: periodic-ci-analyser-digest
    cron: "17 7 * * *"
    max_concurrency: 1
    decorate: true
    decoration_config:
      timeout: 40m
      censor_secrets: true
    extra_refs:
      - org: example-org
        repo: fleet-gitops
        base_ref: main
    spec:
      automountServiceAccountToken: false
      containers:
        - image: registry.example.com/ci-analyser:VERSION
          command: [ci-analyser]
          args: [run, --digest, --write=false]
          env:
            - {name: XDG_CACHE_HOME, value: /tmp/cache}
            - {name: GITHUB_TOKEN_FILE, value: /etc/ci-analyser/GITHUB_TOKEN}
            - {name: AWS_CONFIG_FILE, value: /etc/ci-analyser/AWS_CONFIG}
            - {name: AWS_SHARED_CREDENTIALS_FILE, value: /etc/ci-analyser/AWS_CONFIG}
            - {name: SLACK_WEBHOOK_URL_FILE, value: /etc/ci-analyser/SLACK_WEBHOOK_URL}
          volumeMounts:
            - {name: secrets, mountPath: /etc/ci-analyser, readOnly: true}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            runAsNonRoot: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: secrets
          secret: {secretName: ci-analyser}
