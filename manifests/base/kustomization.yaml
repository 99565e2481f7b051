# Everything but the ConfigMap, so that applying this directory upgrades Wattpack
# without resetting its configuration.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - scheduler.yaml
  - controller.yaml
# Uncomment to have a Prometheus Operator, such as MicroK8s's observability addon, scrape Wattpack.
# components: [../components/monitoring]
labels:
  - pairs:
      app.kubernetes.io/part-of: wattpack
    includeTemplates: true
images:
  - name: localhost/wattpack
    # The one place the version is set: the programs and the Makefile read it here.
    newTag: v0.1.0
