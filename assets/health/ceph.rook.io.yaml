apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: cephcluster.ceph.rook.io}
spec:
  group: ceph.rook.io
  kind: CephCluster
  description: Rook's CephCluster. It keeps working with a warning from Ceph, but not with an error.
  health:
    degraded: >-
      object.status.ceph.health == "HEALTH_ERR" || object.status.phase == "Failure" || object.status.state ==
      "Error"
    healthy: object.status.phase in ["Ready", "Connected"]
    message: object.status.message
