apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: crd.projectcalico.org}
spec:
  group: crd.projectcalico.org
  kind: "*"
  description: Calico's policies and settings need no status.
  health:
    statusOptional: true
---
apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: projectcalico.org}
spec:
  group: projectcalico.org
  kind: "*"
  description: The same kinds, as Calico's API server serves them.
  health:
    statusOptional: true
