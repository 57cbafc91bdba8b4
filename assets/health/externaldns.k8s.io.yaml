apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: externaldns.k8s.io}
spec:
  group: externaldns.k8s.io
  kind: "*"
  description: The status of a DNSEndpoint gives no verdict.
  health:
    statusOptional: true
