apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: external-secrets.io}
spec:
  group: external-secrets.io
  kind: "*"
  description: >-
    An ExternalSecret, ClusterExternalSecret, PushSecret, SecretStore or ClusterSecretStore that is not ready has
    failed.
  health:
    degraded: conditions.Ready.status == "False" || size(object.status.failedNamespaces) > 0
    healthy: conditions.?Ready.?status.orValue("") == "True"
---
apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: generators.external-secrets.io}
spec:
  group: generators.external-secrets.io
  kind: "*"
  description: A generator needs no status.
  health:
    statusOptional: true
