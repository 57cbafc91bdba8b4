apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: secrets.hashicorp.com}
spec:
  group: secrets.hashicorp.com
  kind: "*"
  description: The status of Vault's secrets gives no verdict unless it has conditions.
  health:
    statusOptional: true
