apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: triagist
  labels: {app.kubernetes.io/name: triagist}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: triagist, app.kubernetes.io/component: worker}
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings:
        # So that panels and alerts name the pod, not its address.
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_name], targetLabel: instance}
