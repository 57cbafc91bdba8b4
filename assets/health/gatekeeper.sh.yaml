apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: gatekeeper.sh}
spec:
  group: "*.gatekeeper.sh"
  kind: "*"
  description: The status of Gatekeeper's ConstraintTemplate and constraints is an audit of other objects.
  health:
    statusOptional: true
