apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: kafka.strimzi.io}
spec:
  group: kafka.strimzi.io
  kind: "*"
  description: >-
    Strimzi's Kafka, KafkaConnect, KafkaConnector, KafkaTopic, KafkaUser and others. A KafkaNodePool leaves the
    verdict to its Kafka.
  health:
    statusOptional: object.kind == "KafkaNodePool"
    degraded: >-
      (conditions.NotReady.status == "True" && conditions.NotReady.?reason.orValue("") != "Creating")
      || object.status.connectorStatus.tasks.exists(task, task.state == "FAILED")
