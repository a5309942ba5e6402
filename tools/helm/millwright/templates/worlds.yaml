{{- range $name, $overrides := required "worlds is empty; list at least one, as in --set worlds.demo.setup=demo:build" (.Values.worlds | default nil) }}
{{- $world := mergeOverwrite (deepCopy $.Values.defaults) ($overrides | default dict) }}
{{- if hasKey ($overrides | default dict) "packs" }}{{ $_ := set $world "packs" $overrides.packs }}{{ end }}
{{- $context := dict "root" $ "name" $name "world" $world }}
---
{{ include "millwright.statefulSet" $context }}
---
{{ include "millwright.service" $context }}
{{- if $world.podMonitor }}
---
{{ include "millwright.podMonitor" $context }}
{{- end }}
{{- end }}
