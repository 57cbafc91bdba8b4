apiVersion: fanfold.dev/v1
kind: Cluster
metadata:
  name: staging-1
  labels: {env: staging, pci: "true"}
---
apiVersion: fanfold.dev/v1
kind: Cluster
metadata:
  name: prod-1
  labels: {env: prod, pci: "true"}
---
apiVersion: fanfold.dev/v1
kind: Cluster
metadata:
  name: prod-2
  labels: {env: prod}
