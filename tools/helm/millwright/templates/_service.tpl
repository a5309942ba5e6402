{{- define "millwright.service" -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "millwright.fullName" . }}
  labels: {{- include "millwright.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # Queries and backups still work while a world cannot be saved.
  publishNotReadyAddresses: true
  selector: {{- include "millwright.labels" . | nindent 4 }}
  ports:
    - { name: http, port: 8080 }
    {{- if .world.rcon }}
    - { name: rcon, port: 25575 }
    {{- end }}
{{- end -}}

{{- define "millwright.podMonitor" -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "millwright.fullName" . }}
  labels: {{- include "millwright.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "millwright.labels" . | nindent 6 }}
  podMetricsEndpoints: [{ port: http }]
{{- end -}}
