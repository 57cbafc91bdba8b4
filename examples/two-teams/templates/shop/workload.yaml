apiVersion: fanfold.dev/v1
kind: Workload
metadata: {name: shop}
spec:
  namespace: shop
