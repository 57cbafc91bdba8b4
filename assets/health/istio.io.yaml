apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: istio.io}
spec:
  group: "*.istio.io"
  kind: "*"
  description: Istio's VirtualService, DestinationRule, AuthorizationPolicy and others get no status by default.
  health:
    statusOptional: true
