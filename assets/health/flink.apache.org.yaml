apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: flink.apache.org}
spec:
  group: flink.apache.org
  kind: "*"
  description: A FlinkDeployment or FlinkSessionJob is well while its job runs, and once that has finished.
  health:
    degraded: >-
      object.status.jobManagerDeploymentStatus == "ERROR" || object.status.jobStatus.state == "FAILED"
      || object.status.error != ""
    suspended: object.spec.job.state == "suspended"
    progressing: object.status.reconciliationStatus.state in ["UPGRADING", "ROLLING_BACK"]
    healthy: >-
      has(object.spec.job) ? object.status.?jobStatus.?state.orValue("") in ["RUNNING", "FINISHED"]
      : object.status.?jobManagerDeploymentStatus.orValue(object.status.?state.orValue("")) in ["READY", "COMPLETED"]
