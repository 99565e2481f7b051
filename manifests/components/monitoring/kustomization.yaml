# Needs the Prometheus Operator's CRDs. Enable it in ../../base/kustomization.yaml.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - scheduler.yaml
  - controller.yaml
