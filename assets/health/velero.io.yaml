apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: velero.io}
spec:
  group: velero.io
  kind: "*"
  description: Velero's Schedule and VolumeSnapshotLocation need no status.
  health:
    statusOptional: object.kind in ["Schedule", "VolumeSnapshotLocation"]
