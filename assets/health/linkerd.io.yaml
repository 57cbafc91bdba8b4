apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: linkerd.io}
spec:
  group: "*.linkerd.io"
  kind: "*"
  description: Linkerd's Server, ServiceProfile and policies need no status.
  health:
    statusOptional: true
