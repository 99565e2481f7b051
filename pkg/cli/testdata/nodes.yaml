apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: frugal
      labels: {kubernetes.io/arch: amd64}
      annotations: {wattpack.io/power-curve: "50,82"}
    status:
      capacity: {cpu: "32", memory: 64Gi, pods: "110"}
  - apiVersion: v1
    kind: Node
    metadata:
      name: hungry
      labels: {kubernetes.io/arch: amd64}
      annotations: {wattpack.io/power-curve: "50,370"}
    status:
      capacity: {cpu: "32", memory: 128Gi, pods: "110"}
  - apiVersion: v1
    kind: Node
    metadata:
      name: unknown
      labels: {kubernetes.io/arch: amd64}
      annotations: {greenFactor: "abc"}
    status:
      capacity: {cpu: "8", memory: 16Gi, pods: "110"}
  - apiVersion: v1
    kind: Node
    metadata:
      name: board
      labels: {kubernetes.io/arch: arm64}
      annotations: {wattpack.io/power-curve: "3,6"}
    status:
      capacity: {cpu: "4", memory: 4Gi, pods: "110"}
