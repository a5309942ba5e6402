{{- define "millwright.statefulSet" -}}
{{- $fullName := include "millwright.fullName" . -}}
{{- $namespace := .root.Release.Namespace -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $fullName }}
  labels: {{- include "millwright.labels" . | nindent 4 }}
spec:
  # A world has exactly one server.
  replicas: 1
  serviceName: {{ $fullName }}
  selector:
    matchLabels: {{- include "millwright.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "millwright.labels" . | nindent 8 }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
        kubectl.kubernetes.io/default-container: millwright
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ .world.terminationGracePeriodSeconds }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      {{- if .world.litestream.url }}
      {{- $replica := printf "%s/%s" (trimSuffix "/" .world.litestream.url) .name }}
      initContainers:
        - name: restore
          args: [restore, -if-db-not-exists, -if-replica-exists, -o, /world/world.db, {{ $replica | quote }}]
          {{- include "millwright.litestreamContainer" . | nindent 10 }}
        # A sidecar stops after the server, so it replicates the last save.
        - name: replicate
          restartPolicy: Always
          args: [replicate, /world/world.db, {{ $replica | quote }}]
          {{- include "millwright.litestreamContainer" . | nindent 10 }}
      {{- end }}
      containers:
        - name: millwright
          image: {{ .world.image | quote }}
          args:
            - serve
            - /world
            - --bind=0.0.0.0
            - --http-port=8080
            {{- range list "" (printf ".%s" $namespace) (printf ".%s.svc" $namespace) (printf ".%s.svc.cluster.local" $namespace) }}
            - --http-host={{ $fullName }}{{ . }}
            {{- end }}
            {{- if .world.packs }}
            - --datapacks=/packs
            - --watch
            {{- else }}
            - --datapacks=/usr/share/millwright/datapacks
            {{- end }}
            {{- if .world.rcon }}
            - --rcon-port=25575
            {{- end }}
            {{- with .world.setup }}
            - {{ printf "--setup=%s" . | quote }}
            {{- end }}
            {{- range .world.args }}
            - {{ . | quote }}
            {{- end }}
          {{- with .world.secretName }}
          envFrom: [{ secretRef: { name: {{ . | quote }} } }]
          {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
            {{- if .world.rcon }}
            - { name: rcon, containerPort: 25575 }
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
          # /healthz fails while the disk is full. A restart would then discard the changes that wait to be saved.
          livenessProbe:
            httpGet: { path: /metrics, port: http }
            timeoutSeconds: 30
            periodSeconds: 30
            failureThreshold: 4
          resources: {{- toYaml .world.resources | nindent 12 }}
          volumeMounts:
            - { name: world, mountPath: /world }
            - { name: tmp, mountPath: /tmp }
            {{- if .world.packs }}
            - { name: packs, mountPath: /packs, readOnly: true }
            {{- end }}
          {{- include "millwright.securityContext" . | nindent 10 }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- with .world.packs }}
        - name: packs
          {{- toYaml . | nindent 10 }}
        {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: world
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .world.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: { storage: {{ .world.storage.size | quote }} }
{{- end -}}
