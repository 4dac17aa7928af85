apiVersion: 1
providers:
  - { name: judder, folder: Judder, type: file, options: { path: /etc/grafana/dashboards } }
