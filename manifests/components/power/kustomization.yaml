# Lets power.mode Active evict pods and switch nodes off. docs/start/sleep.md is the guide.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - eviction.yaml
  - moves.yaml
  - agent.yaml
patches:
  - target: {kind: Deployment, name: wattpack-controller}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/command/-
        value: --allow-power-management
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: power-credentials, mountPath: /etc/wattpack-power, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: power-credentials, secret: {secretName: wattpack-power, optional: true}}
