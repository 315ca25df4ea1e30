{{- if and .Values.cacheSize (not .Values.cacheClaimName) -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-cache
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.cacheStorageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ quote .Values.cacheSize }}
{{- end }}
