global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  # Compose's DNS answers a service's name with the address of every replica.
  - job_name: triagist
    dns_sd_configs:
      - {names: [worker], type: A, port: 9464, refresh_interval: 10s}
