apiVersion: v1
kind: Namespace
metadata:
  name: wattpack-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
    # Enforcement rejects only pods; the warning reaches whoever applies the Deployment.
    pod-security.kubernetes.io/warn: restricted
