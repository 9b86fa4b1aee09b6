---
# The Roles that 0.1.0 documented. Users have applied them, so they must keep working: never edit this file.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: orphans-report
rules:
  # Groups: pods, Jobs and the kinds in `kinds`.
  - {apiGroups: [""], resources: [pods, services, secrets], verbs: [list]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list]}
  # The namespace's keep marker, and what garbage collection would take along.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
  - {apiGroups: [""], resources: [configmaps, persistentvolumeclaims], verbs: [list]}
  # The default `usage_checks`. The dstack and armada presets need none of these.
  - {apiGroups: [""], resources: [serviceaccounts, podtemplates, replicationcontrollers], verbs: [list]}
  - {apiGroups: [batch], resources: [cronjobs], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments, replicasets, daemonsets, statefulsets], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list]}
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, httproutes, grpcroutes, tlsroutes, tcproutes, udproutes, backendtlspolicies]
    verbs: [list]
  - {apiGroups: [networking.istio.io], resources: [gateways], verbs: [list]}
  - {apiGroups: [cert-manager.io], resources: [certificates, issuers], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: orphans-clean
rules:
  - {apiGroups: [""], resources: [pods, services, secrets], verbs: [delete]}
  # `patch` suspends an unfinished Job, so that it starts no replacement pod.
  - {apiGroups: [batch], resources: [jobs], verbs: [delete, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: orphans-dstack-blind
rules:
  - {apiGroups: [""], resources: [pods, services], verbs: [list, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [delete]}
