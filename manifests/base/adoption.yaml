# Gives the new pods of namespaces labelled wattpack.io/adopt: "true" a Wattpack profile.
# The API server calls the webhook for no other pod. docs/reference/adoption.md has the rules.
apiVersion: v1
kind: Service
metadata:
  name: wattpack-adoption
  namespace: wattpack-system
spec:
  selector:
    app.kubernetes.io/name: wattpack-controller
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: wattpack-adoption
webhooks:
  - name: adopt.wattpack.io
    admissionReviewVersions: [v1]
    sideEffects: None
    # Without an answer, the pod goes to the default scheduler.
    failurePolicy: Ignore
    timeoutSeconds: 2
    clientConfig:
      # The controller writes caBundle. It is left out here, so that applying this again keeps it.
      service: {namespace: wattpack-system, name: wattpack-adoption, path: /adopt, port: 443}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods], scope: Namespaced}
    namespaceSelector:
      matchExpressions:
        - {key: wattpack.io/adopt, operator: In, values: ["true"]}
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, wattpack-agent, wattpack-system]}
    objectSelector:
      matchExpressions:
        - {key: wattpack.io/adopt, operator: NotIn, values: ["false"]}
---
# Whoever may update a webhook could point it at any object in the cluster. RBAC can grant only the whole
# of update, so this leaves the controller nothing to change but caBundle.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: wattpack-adoption
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [mutatingwebhookconfigurations]
        resourceNames: [wattpack-adoption]
  matchConditions:
    - name: by-the-controller
      expression: request.userInfo.username == 'system:serviceaccount:wattpack-system:wattpack-controller'
  validations:
    - expression: >-
        object.?webhooks.orValue([]).map(w, w.name) == oldObject.?webhooks.orValue([]).map(w, w.name)
        && object.metadata.?finalizers == oldObject.metadata.?finalizers
      message: Wattpack may not add or remove a webhook or a finalizer
    - expression: >-
        object.?webhooks.orValue([]).all(w, oldObject.webhooks.exists(old, w.name == old.name
        && w.clientConfig.?service == old.clientConfig.?service && w.clientConfig.?url == old.clientConfig.?url
        && w.?rules == old.?rules && w.?matchPolicy == old.?matchPolicy && w.?matchConditions == old.?matchConditions
        && w.?namespaceSelector == old.?namespaceSelector && w.?objectSelector == old.?objectSelector
        && w.?failurePolicy == old.?failurePolicy && w.?timeoutSeconds == old.?timeoutSeconds
        && w.?reinvocationPolicy == old.?reinvocationPolicy && w.?sideEffects == old.?sideEffects
        && w.?admissionReviewVersions == old.?admissionReviewVersions))
      message: Wattpack may change nothing of its webhook but caBundle
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: wattpack-adoption
spec:
  policyName: wattpack-adoption
  validationActions: [Deny]
