apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: crd.k8s.amazonaws.com}
spec:
  group: crd.k8s.amazonaws.com
  kind: "*"
  description: An ENIConfig gets no status.
  health:
    statusOptional: true
