{{/* Each template takes a dictionary of `root`, the world's `name` and its merged `world` settings. */}}

{{- define "millwright.fullName" -}}
{{- $fullName := printf "%s-%s" .root.Release.Name .name -}}
{{- if not (regexMatch "^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$" $fullName) -}}
{{- fail (printf "'%s' cannot name a world's StatefulSet: use at most 52 of a-z, 0-9 and '-'" $fullName) -}}
{{- end -}}
{{- $fullName -}}
{{- end -}}

{{- define "millwright.labels" -}}
app.kubernetes.io/name: millwright
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .name | quote }}
{{- end -}}

{{- define "millwright.securityContext" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end -}}

{{- define "millwright.litestreamContainer" -}}
image: {{ .world.litestream.image | quote }}
{{- with .world.litestream.secretName }}
envFrom: [{ secretRef: { name: {{ . | quote }} } }]
{{- end }}
volumeMounts:
  - { name: world, mountPath: /world }
  - { name: tmp, mountPath: /tmp }
{{ include "millwright.securityContext" . }}
{{- end -}}
