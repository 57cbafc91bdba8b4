apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: cert-manager.io}
spec:
  group: cert-manager.io
  kind: "*"
  description: >-
    cert-manager's Certificate, CertificateRequest, Issuer and ClusterIssuer. An issuer that is not ready has
    failed.
  health:
    statusOptional: false
    degraded: object.kind.endsWith("Issuer") && conditions.Ready.status == "False"
