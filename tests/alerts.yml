# SPDX-License-Identifier: GPL-2.0-only OR MIT
# For `promtool test rules`.
rule_files: [../packaging/prometheus-alerts.yml]
tests:
  # A quarantine is told at once.
  - interval: 1m
    input_series:
      - {series: gpucrypt_quarantine, values: 0 0 1}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{alertname="GpucryptQuarantine"}', value: 1}]
  # Standby is no fault, and nor is a restart.
  - interval: 1m
    input_series:
      - {series: gpucrypt_workers_serving, values: 0x40}
      - {series: gpucrypt_workers_standby, values: 1x20 0x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples: [{labels: '{alertname="GpucryptNoWorker"}', value: 1}]
  # Nor is the module there.
  - interval: 1m
    input_series:
      - {series: gpucrypt_up, values: 0x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{alertname="GpucryptNoWorker"}', value: 1}]
  # An old time-out is forgotten.
  - interval: 1m
    input_series:
      - {series: gpucrypt_timeouts_total, values: 0x5 1x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{alertname="GpucryptTimeouts"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples: []
  # An erasure has a few minutes.
  - interval: 1m
    input_series:
      - {series: gpucrypt_erasure_unconfirmed, values: 1 1 0x5 1x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{alertname="GpucryptErasureUnconfirmed"}', value: 1}]
