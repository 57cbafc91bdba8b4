apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: toolkit.fluxcd.io}
spec:
  group: "*.toolkit.fluxcd.io"
  kind: "*"
  description: >-
    Flux's Kustomization, HelmRelease, GitRepository, OCIRepository, HelmRepository, HelmChart, Bucket and others.
    An Alert, a Provider and a HelmRepository of type oci get no status.
  health:
    statusOptional: object.kind in ["Alert", "Provider"] || object.?spec.?type.orValue("") == "oci"
    degraded: >-
      conditions.Ready.status == "False"
      && !(conditions.Ready.reason in ["DependencyNotReady", "SourceNotReady", "Progressing"])
