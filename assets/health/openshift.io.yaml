apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: image.openshift.io}
spec:
  group: image.openshift.io
  kind: "*"
  description: The status of an ImageStream gives no verdict unless an import has failed.
  health:
    statusOptional: true
---
apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: buildconfig.build.openshift.io}
spec:
  group: build.openshift.io
  kind: BuildConfig
  description: The status of a BuildConfig only counts its builds.
  health:
    statusOptional: true
