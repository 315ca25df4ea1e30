{{- if or (lt (int .Values.minute) 0) (gt (int .Values.minute) 45) }}
{{- fail "minute must be from 0 to 45, so that a late start stays within its hour" }}
{{- end -}}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ .Release.Name }}
spec:
  # One CronJob does the digest too, since two could overlap.
  schedule: "{{ int .Values.minute }} * * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 600
  jobTemplate:
    spec:
      # A retry could post the digest twice. The next hour's run finishes anything else.
      backoffLimit: 0
      activeDeadlineSeconds: 2400
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            {{- with .Values.fsGroup }}
            fsGroup: {{ int . }}
            fsGroupChangePolicy: OnRootMismatch
            {{- end }}
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: ci-analyser
              image: "{{ required "image.repository must name your build of deploy/Containerfile" .Values.image.repository }}:{{ include "ci-analyser.text" .Values.image.tag }}"
              workingDir: /etc/ci-analyser
              command:
                - sh
                - -c
                - |
                  digest=false
                  [ "$(date -u +%H)" = {{ printf "%02d" (int .Values.digestHour) }} ] && digest=true
                  exec ci-analyser run --write={{ eq (toString .Values.write) "true" }} --digest=$digest
              env:
                # A pod's log is read by more people than the bucket is.
                - {name: CI, value: "true"}
                - {name: XDG_CACHE_HOME, value: /var/cache}
                {{- /* The SDK reads [profile NAME] from one file and [NAME] from the other, so either form works. */}}
                {{- $aws := dict "AWS_CONFIG_FILE" "/var/run/ci-analyser/AWS_CONFIG" "AWS_SHARED_CREDENTIALS_FILE" "/var/run/ci-analyser/AWS_CONFIG" }}
                {{- range $name, $value := mergeOverwrite $aws (.Values.env | default dict) }}
                - {name: {{ $name }}, value: {{ include "ci-analyser.text" $value | quote }}}
                {{- end }}
                {{- range list "GITHUB_TOKEN" "SLACK_WEBHOOK_URL" "SLACK_BOT_TOKEN" "JIRA_EMAIL" "JIRA_API_TOKEN" "OPENAI_API_KEY" "ANTHROPIC_API_KEY" "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
                - name: {{ . }}
                  valueFrom:
                    secretKeyRef: {name: {{ $.Values.secretName }}, key: {{ . }}, optional: true}
                {{- end }}
              resources: {{ toJson .Values.resources }}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - {name: config, mountPath: /etc/ci-analyser, readOnly: true}
                - {name: secrets, mountPath: /var/run/ci-analyser, readOnly: true}
                - {name: cache, mountPath: /var/cache}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - name: config
              configMap: {name: {{ .Release.Name }}}
            - name: secrets
              secret: {secretName: {{ .Values.secretName }}, optional: true}
            - name: cache
              {{- if or .Values.cacheClaimName .Values.cacheSize }}
              persistentVolumeClaim: {claimName: {{ .Values.cacheClaimName | default (print .Release.Name "-cache") | quote }}}
              {{- else }}
              emptyDir: {}
              {{- end }}
            - name: tmp
              emptyDir: {}
