apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: triagist-worker
  labels: {app.kubernetes.io/name: triagist}
spec:
  scaleTargetRef: {name: triagist-worker}
  # Never zero: workers are the source of every metric, and so of every alert.
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    # With no topic named, KEDA sums the lag of all the topics that the group reads.
    - type: kafka
      metadata:
        bootstrapServersFromEnv: TRIAGIST_BROKERS
        consumerGroupFromEnv: TRIAGIST_GROUP
        lagThreshold: "20000"
        offsetResetPolicy: earliest
