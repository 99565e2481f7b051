# docs/reference/install.md explains these.
components:
  # Lets the controller evict pods and switch nodes off, once power.mode is Active.
  power: false
  # Adds the ForecastScaler.
  autoscaling: false
  # Has a Prometheus Operator, such as MicroK8s's, scrape Wattpack.
  monitoring: false
  # Adds a Grafana dashboard and alerts. Needs monitoring.
  dashboard: false

image:
  repository: localhost/wattpack
  # Empty means the chart's own version.
  tag: ""

# wattpack.yaml and scheduler.yaml. Settings, such as {power: {mode: Active}}, are laid over
# the shipped file. Text, as from --set-file, replaces it.
config:
schedulerConfig:

# Set this to wattpack-config to create and edit that ConfigMap yourself. Helm then never touches it.
existingConfigMap: ""

# The release label by which your Prometheus selects monitors and rules, and Grafana's namespace.
prometheusRelease: kube-prom-stack
grafanaNamespace: observability

# How long helm uninstall gives a node to wake. Keep it under Helm's own --timeout, which is 5m.
wakeTimeout: 4m
