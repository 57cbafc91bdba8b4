apiVersion: fanfold.dev/v1
kind: PlacementPolicy
metadata: {name: accounts}
spec:
  workloads: {names: [accounts]}
  clusters: {}
---
# Flux applies each team's objects as that team's account, so the cluster enforces the boundary too.
apiVersion: fanfold.dev/v1
kind: TraitPolicy
metadata: {name: retail-account}
spec:
  workloads: {matchLabels: {fanfold.dev/team: retail}}
  sync: {serviceAccountName: retail}
---
apiVersion: fanfold.dev/v1
kind: TraitPolicy
metadata: {name: payments-account}
spec:
  workloads: {matchLabels: {fanfold.dev/team: payments}}
  sync: {serviceAccountName: payments}
---
# It applies after every policy of a team's, whatever the priorities.
apiVersion: fanfold.dev/v1
kind: TraitPolicy
metadata: {name: small-staging}
spec:
  clusters: {matchLabels: {env: staging}}
  traits:
    - {type: replicas, properties: {count: 1}, optional: true}
