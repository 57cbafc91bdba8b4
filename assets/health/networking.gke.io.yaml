apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: networking.gke.io}
spec:
  group: networking.gke.io
  kind: "*"
  description: GKE's FrontendConfig and policies need no status, unlike a ManagedCertificate.
  health:
    statusOptional: object.kind != "ManagedCertificate"
