apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: triagist-data
  labels: {app.kubernetes.io/name: triagist}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
