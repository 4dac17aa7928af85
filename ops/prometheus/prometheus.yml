global:
  scrape_interval: 10s
  evaluation_interval: 10s
  external_labels:
    # Where people reach the console. Links in notifications begin with it.
    console: http://localhost:8470

rule_files: [rules.yml]

alerting:
  alertmanagers:
    - static_configs: [{ targets: ["alertmanager:9093"] }]

scrape_configs:
  - job_name: judder-console
    authorization: { credentials_file: /run/secrets/metrics_token }
    static_configs: [{ targets: ["console:8470"] }]

  # The embedded mode has no workers: leave this job out.
  - job_name: judder-worker
    dns_sd_configs: [{ names: [worker], type: A, port: 8471 }]
