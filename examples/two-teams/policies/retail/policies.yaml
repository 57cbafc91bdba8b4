# In a team's file, a selector sees only that team's workloads.
apiVersion: fanfold.dev/v1
kind: PlacementPolicy
metadata: {name: retail}
spec:
  workloads: {}
  clusters: {}
---
apiVersion: fanfold.dev/v1
kind: TraitPolicy
metadata: {name: retail-size}
spec:
  priority: 100
  traits:
    - {type: replicas, properties: {count: 4}}
