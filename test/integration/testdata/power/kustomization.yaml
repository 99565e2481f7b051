apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../../../manifests/base]
components: [../../../../manifests/components/power]
# The roles are all that is wanted here.
patches:
  - target: {kind: DaemonSet}
    patch: "{$patch: delete, apiVersion: apps/v1, kind: DaemonSet, metadata: {name: any}}"
  - target: {kind: Deployment}
    patch: "{$patch: delete, apiVersion: apps/v1, kind: Deployment, metadata: {name: any}}"
