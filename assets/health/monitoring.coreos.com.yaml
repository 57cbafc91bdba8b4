apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  kind: "*"
  description: >-
    A Prometheus, PrometheusAgent, Alertmanager or ThanosRuler has failed when no pod is available. A
    ServiceMonitor, PodMonitor, PrometheusRule, Probe, ScrapeConfig or AlertmanagerConfig needs no status.
  health:
    statusOptional: >-
      !(object.kind in ["Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"])
    degraded: conditions.Available.status == "False" && !object.spec.?paused.orValue(false)
