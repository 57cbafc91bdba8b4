apiVersion: fanfold.dev/v1
kind: PlacementPolicy
metadata: {name: payments}
spec:
  workloads: {}
  clusters: {matchLabels: {pci: "true"}}
