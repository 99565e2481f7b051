apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wattpack-autoscaling
rules:
  - apiGroups: [autoscaling.wattpack.io]
    resources: [forecastscalers]
    verbs: [list, watch]
  - apiGroups: [autoscaling.wattpack.io]
    resources: [forecastscalers/status]
    verbs: [patch]
  # The same reach as the HPA's controller has.
  - apiGroups: ["*"]
    resources: ["*/scale"]
    verbs: [get, update]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wattpack-autoscaling
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: wattpack-autoscaling}
subjects:
  - {kind: ServiceAccount, name: wattpack-controller, namespace: wattpack-system}
---
# Whoever may edit a namespace's workloads may have them scaled, as with an HPA.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wattpack-forecastscaler-editor
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [autoscaling.wattpack.io]
    resources: [forecastscalers]
    verbs: [create, delete, deletecollection, get, list, patch, update, watch]
