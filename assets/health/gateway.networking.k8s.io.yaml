apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: gateway.gateway.networking.k8s.io}
spec:
  group: gateway.networking.k8s.io
  kind: Gateway
  description: A Gateway is well once it is accepted and programmed, with all its listeners.
  health:
    statusOptional: false
    progressing: conditions.Accepted.status == "True" && !("Programmed" in conditions || "Ready" in conditions)
    message: '"it is not programmed yet"'
---
apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: gateway.networking.k8s.io}
spec:
  group: gateway.networking.k8s.io
  kind: "*"
  description: >-
    Gateway API. An HTTPRoute, GRPCRoute, TLSRoute, TCPRoute or UDPRoute needs an answer from each of its parents,
    and a GatewayClass one from its controller. A policy or a ReferenceGrant needs none.
  health:
    statusOptional: object.kind != "GatewayClass" && size(object.?spec.?parentRefs.orValue([])) == 0
    progressing: |-
      object.kind.endsWith("Route") && object.spec.parentRefs.exists(wanted,
        !object.status.parents.exists(parent,
          ["name", "namespace"].all(key,
            !(key in wanted && key in parent.parentRef) || wanted[key] == parent.parentRef[key])
          && parent.conditions.exists(each, each.type == "Accepted"
            && (!has(each.observedGeneration) || each.observedGeneration >= object.metadata.?generation.orValue(0)))))
    message: '"one of its parents has not answered yet"'
