# An example for `prometheus --config.file`. docs/monitoring.md describes the metrics.

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yaml

scrape_configs:
  - job_name: tpcd   # the rule TpcdDown goes by this name
    static_configs:
      # Each instance's stats.http. To be scraped from another machine, it must be moved off loopback.
      - targets: ["127.0.0.1:5553"]
