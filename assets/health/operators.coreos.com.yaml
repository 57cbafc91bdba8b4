apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: subscription.operators.coreos.com}
spec:
  group: operators.coreos.com
  kind: Subscription
  description: A Subscription of the Operator Lifecycle Manager is well once its operator is installed.
  health:
    degraded: >-
      ["ResolutionFailed", "InstallPlanFailed", "CatalogSourcesUnhealthy"]
      .exists(name, conditions[name].status == "True")
    healthy: >-
      object.status.?state.orValue("") == "AtLatestKnown"
      || (has(object.status.installedCSV) && object.spec.?installPlanApproval.orValue("") == "Manual")
---
apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: operatorgroup.operators.coreos.com}
spec:
  group: operators.coreos.com
  kind: OperatorGroup
  description: An OperatorGroup needs no status.
  health:
    statusOptional: true
