apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wattpack-power
rules:
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wattpack-power
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: wattpack-power}
subjects:
  - {kind: ServiceAccount, name: wattpack-controller, namespace: wattpack-system}
