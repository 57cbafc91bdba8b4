apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: percona.com}
spec:
  group: "*.percona.com"
  kind: "*"
  description: >-
    Percona's PerconaXtraDBCluster, PerconaServerMongoDB and others. Their conditions are a history, so only the
    state counts.
  health:
    degraded: object.status.state.lowerAscii() in ["error", "failed", "rejected"]
    suspended: object.spec.pause || object.status.state == "paused"
    healthy: object.status.state.lowerAscii() in ["ready", "succeeded"]
