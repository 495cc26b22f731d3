# The configuration is built into the images. Their users could not read a mount of
# it under SELinux, or from a clone made with umask 077.
FROM prom/prometheus:v3.13.4 AS prometheus
COPY --chmod=755 prometheus /etc/prometheus

FROM grafana/grafana:12.4.15 AS grafana
COPY --chmod=755 provisioning /etc/grafana/provisioning
COPY --chmod=755 dashboards /etc/grafana/dashboards
