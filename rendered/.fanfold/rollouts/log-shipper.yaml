# Written by fanfold build. Do not edit.
apiVersion: fanfold.dev/v1
kind: Rollout
metadata:
  name: log-shipper
clusters: "1f3fe4e2eaf5b325"
labels:
  team: platform
policy: log-shipper
published:
  dev-1: "522f242632cc/c3adbd32fda5"
  eu-1: "47a54db25d3f/c3adbd32fda5"
  eu-2: c7b855e0d943/c3adbd32fda5
  staging-1: "64a53f5a3a8a/c3adbd32fda5"
  us-1: "93d097f29357/c3adbd32fda5"
  us-2: c40cfa253a45/c3adbd32fda5
releases:
- complete: true
  id: "5fc53701"
  images:
  - example.com/platform/log-shipper:3.1.0
  members: efd7f05f
  number: 2
  settled: true
  source: fe37dc07ecf6ed75
runs:
- clusters:
  - dev-1
  - eu-1
  - eu-2
  - staging-1
  - us-1
  - us-2
  history:
  - "5fc53701"
waves:
- name: pre-production
  clusters:
  - dev-1
  - staging-1
  release: "5fc53701"
  soak: 30m
- name: canary
  clusters:
  - eu-1
  release: "5fc53701"
  soak: 1h
- name: production
  clusters:
  - eu-2
  - us-1
  - us-2
  manual: true
  release: "5fc53701"
