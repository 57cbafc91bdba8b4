apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: logging.banzaicloud.io}
spec:
  group: logging.banzaicloud.io
  kind: "*"
  description: >-
    The status of the Logging Operator's Flow or Output says only whether it is in use, and lists its problems.
  health:
    statusOptional: true
    degraded: object.status.problemsCount > 0
    message: object.status.problems[0]
