apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: gateway.envoyproxy.io}
spec:
  group: gateway.envoyproxy.io
  kind: "*"
  description: Envoy Gateway's settings get no status, and nor does a policy whose target is absent.
  health:
    statusOptional: true
