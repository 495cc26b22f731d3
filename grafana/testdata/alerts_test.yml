rule_files: [../prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: one worker of two stops answering
    interval: 1m
    input_series:
      - { series: 'up{job="critbatch", instance="a"}', values: 1x10 }
      - { series: 'up{job="critbatch", instance="b"}', values: 1 0 1 1 0 0 0 0 1 }
    alert_rule_test:
      - { eval_time: 1m, alertname: CritbatchDown } # a restart is not an outage
      - eval_time: 6m
        alertname: CritbatchDown
        exp_alerts:
          - exp_labels: { job: critbatch, instance: b, severity: critical }
            exp_annotations: { summary: b does not answer. Read its log. }
      - { eval_time: 8m, alertname: CritbatchDown }

  - name: the only daemon leaves DNS
    interval: 1m
    input_series:
      - { series: 'up{job="critbatch", instance="a"}', values: 1 1 stale }
    alert_rule_test:
      - eval_time: 4m
        alertname: CritbatchDown
        exp_alerts:
          - exp_labels: { job: critbatch, severity: critical }
            exp_annotations: { summary: The daemon does not answer. Read its log. }

  - name: only a running study that finishes nothing is stalled
    interval: 1m
    input_series:
      - { series: 'critbatch_study_state{study="stuck", state="running"}', values: 1x60 }
      - { series: 'critbatch_study_trials{study="stuck"}', values: 0+5x5 25x55 }
      - { series: 'critbatch_study_state{study="slow", state="running"}', values: 1x60 }
      - { series: 'critbatch_study_trials{study="slow"}', values: 0x9 1x19 2x19 3x10 }
      - { series: 'critbatch_study_state{study="idle", state="done"}', values: 1x60 }
      - { series: 'critbatch_study_trials{study="idle"}', values: 300x60 }
    alert_rule_test:
      - { eval_time: 30m, alertname: CritbatchStudyStalled }
      - eval_time: 48m
        alertname: CritbatchStudyStalled
        exp_alerts:
          - exp_labels: { study: stuck, severity: warning }
            exp_annotations: { summary: stuck is running but has stopped finishing trials. Check the workers and the store. }

  - name: a store that stays down or keeps failing, but not one that failed once
    interval: 30s
    input_series:
      - { series: 'critbatch_store_up{instance="down"}', values: 1 0x30 }
      - { series: 'critbatch_store_errors_total{instance="down"}', values: 0 1x30 }
      - { series: 'critbatch_store_up{instance="flaky"}', values: 1x30 }
      - { series: 'critbatch_store_errors_total{instance="flaky"}', values: 0+1x30 }
      - { series: 'critbatch_store_up{instance="once"}', values: 1 0 1x30 }
      - { series: 'critbatch_store_errors_total{instance="once"}', values: 0 3x30 }
    alert_rule_test:
      - { eval_time: 4m, alertname: CritbatchStoreFailing }
      - eval_time: 7m
        alertname: CritbatchStoreFailing
        exp_alerts:
          - exp_labels: { instance: down, severity: critical }
            exp_annotations: { summary: down cannot use its store. Check the disk or the database. }
          - exp_labels: { instance: flaky, severity: critical }
            exp_annotations: { summary: flaky cannot use its store. Check the disk or the database. }

  - name: a study of the config is rejected until the file is fixed
    interval: 1m
    input_series:
      - { series: 'critbatch_config_error{study="changed"}', values: 1x4 0x4 }
      - { series: 'critbatch_config_error{study="good"}', values: 0x9 }
    alert_rule_test:
      - eval_time: 2m
        alertname: CritbatchConfigRejected
        exp_alerts:
          - exp_labels: { study: changed, severity: warning }
            exp_annotations: { summary: changed was rejected from the config. `critbatch studies` says why. }
      - { eval_time: 6m, alertname: CritbatchConfigRejected }
