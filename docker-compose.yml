# The daemon, Prometheus and Grafana (http://localhost:3000). See docs/monitoring.md.
#
#   docker compose up                                 the demo studies
#   CRITBATCH_STUDIES=./my-data docker compose up     those of ./my-data/studies.yaml
name: critbatch

services:
  critbatch:
    build: { context: ., pull: true } # for the newest patch of Go
    command: [serve]
    environment:
      CRITBATCH_DB: /data/critbatch.db
      CRITBATCH_LISTEN: 0.0.0.0:8642
      CRITBATCH_CONFIG: ${CRITBATCH_STUDIES:+/studies/studies.yaml}
      CRITBATCH_TOKEN: ${CRITBATCH_TOKEN:-} # without one, the API is read-only
      CRITBATCH_WORKERS: ${CRITBATCH_WORKERS:-}
    ports:
      - 127.0.0.1:8642:8642
    volumes:
      - store:/data
      - ${CRITBATCH_STUDIES:-no-studies}:/studies:ro,z # z lets the container read it under SELinux
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    restart: unless-stopped

  prometheus:
    build: { context: grafana, target: prometheus }
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - prometheus:/prometheus
    healthcheck:
      # Compose passes on the user's proxy, and BusyBox's wget ignores no_proxy.
      test: [CMD, wget, -Y, "off", -q, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

  grafana:
    build: { context: grafana, target: grafana }
    depends_on:
      prometheus:
        condition: service_healthy
    environment:
      # Anyone on this machine may look; there is no account to break into.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      # These turn off the requests that Grafana is known to make to other sites.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      NO_PROXY: prometheus
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/answer.json
    ports:
      - 127.0.0.1:3000:3000
    healthcheck:
      test: [CMD, wget, -Y, "off", -q, --spider, "http://127.0.0.1:3000/api/health"]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

volumes:
  store:
  prometheus:
  no-studies: # an empty stand-in for CRITBATCH_STUDIES
