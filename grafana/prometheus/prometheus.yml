global:
  scrape_interval: 5s
  evaluation_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: critbatch
    sample_limit: 300000 # room for a full store
    # The name has an address for each worker.
    dns_sd_configs:
      - names: [critbatch]
        type: A
        port: 8642
        refresh_interval: 5s
