# A Grafana dashboard and alert rules. It needs the monitoring component beside it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - alerts.yaml
configMapGenerator:
  - name: wattpack-dashboard
    namespace: observability # Grafana's, under MicroK8s's addon
    files: [wattpack.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
