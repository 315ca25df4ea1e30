apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  ci-analyser.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
