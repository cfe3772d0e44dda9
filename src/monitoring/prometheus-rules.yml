# Alert rules for Prometheus. They expect the scrape job to be called "hotblock".
groups:
  - name: hotblock
    rules:
      - alert: HotblockDown
        expr: up{job="hotblock"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: Hosts may have lost their disks. Check the service, and that the scrape's token is still valid.

      # It keeps the labels kind and severity, so it covers whatever the appliance alerts on.
      - alert: HotblockAlert
        expr: hotblock_alerts > 0
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} of {{ $labels.kind }}"
          description: The console's Alerts page names the object and the remedy.

      - alert: HotblockRequestsFailing
        expr: increase(hotblock_failed_requests_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "Hosts get I/O errors from {{ $labels.virtual_disk }} on {{ $labels.instance }}"
          description: Check its pool and its cache.

      - alert: HotblockDiskErrors
        expr: increase(hotblock_disk_errors_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.disk }} on {{ $labels.instance }} has had I/O errors"
          description: Check its SMART data and its cable.

      - alert: HotblockReadsSlow
        expr: >-
          histogram_quantile(0.99, rate(hotblock_read_latency_seconds_bucket[5m])) > 1
          and rate(hotblock_read_latency_seconds_count[5m]) > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "One in a hundred reads of {{ $labels.virtual_disk }} on {{ $labels.instance }} takes over a second"
          description: Look for a busy disk and a low hit ratio. The advisor says what a larger cache would bring.

      - alert: HotblockDirtyDataNearLimit
        expr: hotblock_cache_dirty_bytes / (hotblock_cache_dirty_limit_bytes > 0) > 0.85
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "Writes to {{ $labels.virtual_disk }} on {{ $labels.instance }} are being slowed"
          description: Hosts write faster than the cache writes back. Lift its cap on the rate, or give it faster hard disks.

      - alert: HotblockScrubOverdue
        expr: time() - hotblock_pool_scrub_ended_seconds > 60 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "Pool {{ $labels.pool }} on {{ $labels.instance }} has had no scrub for 60 days"
          description: Scrub it, so that a rebuild meets no unreadable sector.
