# yaml-language-server: $schema=@@SCHEMA@@
# When an update goes where: to staging at once, and to production once `fanfold collect` reports staging healthy and
# `fanfold promote` has run. Delete this file to send every update everywhere at once.
apiVersion: fanfold.dev/v1
kind: RolloutPolicy
metadata:
  name: staging-first
spec:
  workloads: {}
  # A new release does not stop the one before it.
  overlap: true
  waves:
    - name: staging
      clusters:
        matchLabels: {env: staging}
    - name: prod
