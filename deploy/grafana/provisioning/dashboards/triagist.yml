apiVersion: 1
providers:
  - name: Triagist
    type: file
    options: {path: /etc/grafana/dashboards}
