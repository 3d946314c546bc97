# Prometheus rules for a release with hub.enabled. They expect the hub controller under the job karmada-py-hub.
groups:
  - name: karmada-py-hub
    rules:
      - alert: KarmadaPyHubCertificateNotRenewed
        # The last value seen, so that the alert still comes when the hub controller is down.
        expr: max by (namespace, certificate) (last_over_time(karmada_hub_certificate_overdue_timestamp_seconds{job="karmada-py-hub"}[1d])) < time()
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The hub's certificate {{ $labels.certificate }} should have been renewed by now.
          description: karmada-py doctor says when it expires, and what the renewal waits for.
      - alert: KarmadaPyHubCertificateExpiring
        expr: max by (namespace, certificate) (last_over_time(karmada_hub_certificate_expiry_timestamp_seconds{job="karmada-py-hub"}[1d])) - time() < 7 * 86400 and on (namespace, certificate) max by (namespace, certificate) (last_over_time(karmada_hub_certificate_overdue_timestamp_seconds{job="karmada-py-hub"}[1d])) < time()
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The hub's certificate {{ $labels.certificate }} expires within a week.
          description: The hub stops working then. karmada-py doctor says what the renewal waits for.
      - alert: KarmadaPyHubControllerDown
        expr: absent(karmada_hub_task_failing{job="karmada-py-hub"})
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The hub controller is not running, or is not scraped.
          description: The hub keeps working, but no certificate is renewed and no backup is taken.
      - alert: KarmadaPyHubTaskFailing
        expr: max by (namespace, task) (karmada_hub_task_failing{job="karmada-py-hub"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The hub controller's task {{ $labels.task }} keeps failing.
          description: karmada-py doctor has the error. If the task is install, the hub's API server may be down.
