# Adds the ForecastScaler resource, and lets the controller scale workloads. docs/guides/autoscaling.md is the guide.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - autoscaling.wattpack.io_forecastscalers.yaml
  - roles.yaml
patches:
  - target: {kind: Deployment, name: wattpack-controller}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/command/-
        value: --autoscale
