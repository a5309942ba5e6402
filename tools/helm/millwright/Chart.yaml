apiVersion: v2
name: millwright
description: Millwright worlds, each with its own StatefulSet and volume
version: 0.1.0
appVersion: 0.1.0
# Sidecar containers.
kubeVersion: ">=1.29.0-0"
