apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: k8s.elastic.co}
spec:
  group: "*.k8s.elastic.co"
  kind: "*"
  description: Elastic's Elasticsearch, Kibana, Beat, Agent, Logstash and others, by their colour and their nodes.
  health:
    statusOptional: false
    degraded: object.status.health == "red" || object.status.phase == "Invalid"
    progressing: >-
      object.status.health == "unknown"
      || object.status.?availableNodes.orValue(0) < object.status.expectedNodes
      || object.status.availableNodes < object.spec.nodeSets.map(set, set.count).sum()
