apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: virtualmachine.kubevirt.io}
spec:
  group: kubevirt.io
  kind: VirtualMachine
  description: A VirtualMachine that its manifest switches off is Suspended.
  health:
    statusOptional: false
    suspended: object.spec.runStrategy == "Halted" || !object.spec.running
    message: '"it is switched off"'
