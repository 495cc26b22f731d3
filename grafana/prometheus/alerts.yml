groups:
  - name: critbatch
    rules:
      # A stopped container leaves DNS, and its `up` series goes with it.
      - alert: CritbatchDown
        expr: up{job="critbatch"} == 0 or absent(up{job="critbatch"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: '{{ or $labels.instance "The daemon" }} does not answer. Read its log.'

      - alert: CritbatchStudyStalled
        expr: >
          max by (study) (critbatch_study_state{state="running"})
          unless max by (study) (changes(critbatch_study_trials[15m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.study }} is running but has stopped finishing trials. Check the workers and the store."

      # The second condition catches a store that fails on and off.
      - alert: CritbatchStoreFailing
        expr: critbatch_store_up == 0 or increase(critbatch_store_errors_total[2m]) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot use its store. Check the disk or the database."

      - alert: CritbatchConfigRejected
        expr: max by (study) (critbatch_config_error) == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.study }} was rejected from the config. `critbatch studies` says why."
