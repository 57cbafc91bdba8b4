apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: autoscaling.k8s.io}
spec:
  group: autoscaling.k8s.io
  kind: "*"
  description: The status of a VerticalPodAutoscaler is only advice.
  health:
    statusOptional: true
