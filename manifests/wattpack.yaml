# Edits take effect by themselves. docs/reference/settings.md lists every setting.
apiVersion: config.wattpack.io/v1alpha1
kind: WattpackConfiguration
telemetry:
  prometheus:
    # Where MicroK8s's observability addon serves it. Set it to "" if you have no Prometheus.
    url: http://kube-prom-stack-kube-prome-prometheus.observability.svc:9090
power:
  # Observe only reports what sleeping nodes would save. Read docs/start/sleep.md before setting Active.
  mode: Observe
