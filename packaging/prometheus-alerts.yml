# SPDX-License-Identifier: GPL-2.0-only OR MIT
# For the metrics of `gpucrypt status --prometheus`.
groups:
  - name: gpucrypt
    rules:
      - alert: GpucryptQuarantine
        expr: gpucrypt_quarantine == 1 or gpucrypt_service_quarantine == 1
        labels:
          severity: critical
        annotations:
          summary: A GPU or a service gave a wrong result. Run 'gpucrypt doctor'.
      - alert: GpucryptNoWorker
        # A worker on standby has released its GPU on purpose.
        expr: gpucrypt_workers_serving + gpucrypt_workers_standby == 0 or gpucrypt_up == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: No worker is running, so the CPU does all the work. Run 'gpucrypt doctor'.
      - alert: GpucryptTimeouts
        expr: increase(gpucrypt_timeouts_total[30m]) > 0
        labels:
          severity: warning
        annotations:
          summary: A worker stalled and held up I/O. Look for Xid errors in 'dmesg'.
      - alert: GpucryptErasureUnconfirmed
        # A worker that was only slow confirms when it comes back.
        expr: gpucrypt_erasure_unconfirmed > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A GPU may still hold keys. If that matters, reset the GPU or reboot.
