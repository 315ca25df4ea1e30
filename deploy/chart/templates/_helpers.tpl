{{/* Writes a value as text. Helm reads an unquoted 20261231 as a float, and would write 2.0261231e+07. */}}
{{- define "ci-analyser.text" -}}
{{- if kindIs "float64" . -}}
{{- if or (ne (floor .) .) (gt . 9e15) -}}
{{- fail (printf "put quotes around the value that Helm read as the number %v, since it may have lost digits" .) -}}
{{- end -}}
{{- int64 . -}}
{{- else -}}
{{- . -}}
{{- end -}}
{{- end -}}
