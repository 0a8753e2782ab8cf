# Alert rules for hosts that are scraped as the job paseo-ops. ../monitoring.md has the scrape configuration.
groups:
  - name: paseo-ops
    rules:
      - alert: PaseoOpsDown
        expr: up{job="paseo-ops"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "paseo-ops on {{ $labels.instance }} cannot be scraped, so its agents are not being watched."

      - alert: PaseoDaemonDown
        expr: paseo_ops_daemon_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has no connection to its Paseo daemon. Run paseo-ops doctor there."

      - alert: PaseoRequestWaiting
        expr: paseo_ops_longest_request_wait_seconds > 1800
        labels: { severity: warning }
        annotations:
          summary: "A request on {{ $labels.instance }} has waited {{ $value | humanizeDuration }} for an answer."

      # Not the count of failed agents, which stays up after someone has marked them as seen.
      - alert: PaseoInboxUnattended
        expr: paseo_ops_inbox_items > 0
        for: 2h
        labels: { severity: info }
        annotations:
          summary: "The Inbox of {{ $labels.instance }} has not been empty for two hours."

      - alert: PaseoMemoryLow
        expr: paseo_ops_headroom_bytes < 1024 ^ 3
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanize1024 }}B of memory free."

      - alert: PaseoLeftovers
        expr: paseo_ops_leftover_resident_bytes > 1024 ^ 3
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "Closed agents on {{ $labels.instance }} still hold {{ $value | humanize1024 }}B."

      - alert: PaseoOpsWorkerFailing
        expr: paseo_ops_worker_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The worker {{ $labels.worker }} on {{ $labels.instance }} keeps failing. Its pages say why."
