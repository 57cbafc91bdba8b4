apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: sealedsecret.bitnami.com}
spec:
  group: bitnami.com
  kind: SealedSecret
  description: A SealedSecret is well once its controller has unsealed it.
  health:
    statusOptional: false
