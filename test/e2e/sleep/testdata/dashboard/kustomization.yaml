apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
components: [../../../../../manifests/components/monitoring, ../../../../../manifests/components/dashboard]
labels:
  - pairs: {app.kubernetes.io/part-of: wattpack}
