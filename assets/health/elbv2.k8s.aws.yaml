apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: elbv2.k8s.aws}
spec:
  group: elbv2.k8s.aws
  kind: "*"
  description: A TargetGroupBinding and the other settings of AWS's load balancers give no verdict.
  health:
    statusOptional: true
