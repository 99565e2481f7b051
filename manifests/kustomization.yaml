# First install: kubectl apply -k manifests
# Upgrade:       kubectl apply -k manifests/base   (keeps your edits to wattpack-config)
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
configMapGenerator:
  - name: wattpack-config
    namespace: wattpack-system
    files:
      - scheduler.yaml
      - wattpack.yaml
    options:
      # The ConfigMap is edited in place and reloaded, so its name must not change.
      disableNameSuffixHash: true
      labels:
        app.kubernetes.io/part-of: wattpack
