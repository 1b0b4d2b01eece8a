# Scales the workers on their group's lag. Needs KEDA in the cluster.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources: [scaled-object.yaml]

patches:
  # Or each `kubectl apply` would undo KEDA's choice.
  - target: {kind: Deployment, name: triagist-worker}
    patch: |
      - {op: remove, path: /spec/replicas}
