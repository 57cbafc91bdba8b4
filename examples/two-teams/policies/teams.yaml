apiVersion: fanfold.dev/v1
kind: Team
metadata: {name: retail}
spec:
  owners: ["@example/retail"]
  paths: [templates/shop*/**, policies/retail/**]
  namespaces: [shop, shop-*]
---
apiVersion: fanfold.dev/v1
kind: Team
metadata: {name: payments}
spec:
  owners: ["@example/payments"]
  paths: [templates/ledger/**, policies/payments/**]
  namespaces: [ledger]
  clusters: {matchLabels: {pci: "true"}}
