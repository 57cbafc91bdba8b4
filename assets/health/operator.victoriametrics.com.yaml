apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: operator.victoriametrics.com}
spec:
  group: operator.victoriametrics.com
  kind: "*"
  description: VictoriaMetrics' rules and scrape settings need no status.
  health:
    statusOptional: object.kind.matches("(Scrape|Rule|Probe|Config|User)$")
