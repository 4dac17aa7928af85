# Put your own addresses in the receivers. Until then, they point at port 9099 of the Docker host.
route:
  receiver: operators
  # A flood in one area is one message.
  group_by: [alertname, area]
  group_wait: 10s
  group_interval: 1m
  repeat_interval: 4h
  routes:
    - matchers: [audience = heartbeat]
      receiver: heartbeat
      group_wait: 0s
      repeat_interval: 1m
    - matchers: [audience = servers]
      receiver: servers
    - matchers: [audience = engineers]
      receiver: engineers
      repeat_interval: 1d
    # Copy this for each area that has people of its own.
    - matchers: [area = "Boiler house"]
      receiver: boiler-house

receivers:
  - name: operators
    webhook_configs: [{ url: "http://host.docker.internal:9099/operators", max_alerts: 50 }]
  - name: engineers
    webhook_configs: [{ url: "http://host.docker.internal:9099/engineers", max_alerts: 50 }]
  - name: servers
    webhook_configs: [{ url: "http://host.docker.internal:9099/servers" }]
  # Point this at something on another machine that complains when it hears nothing.
  - name: heartbeat
    webhook_configs: [{ url: "http://host.docker.internal:9099/heartbeat", send_resolved: false }]
  - name: boiler-house
    email_configs:
      - to: boiler-house@plant.example
        from: judder@plant.example
        smarthost: host.docker.internal:25
        require_tls: true
        headers: { Subject: "Judder: {{ len .Alerts.Firing }} alerts in the boiler house" }
        html: ""
        text: |
          {{ range .Alerts.Firing }}{{ .Annotations.summary }}
          {{ .Annotations.link }}
          {{ end }}
