# The daemon has no right in its own namespace, and none to a Secret.
apiVersion: v1
kind: ServiceAccount
metadata: {name: soundstage, namespace: soundstage}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: soundstage, namespace: soundstage-sandboxes}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  # A WebSocket counts as `get`, and in newer clusters as `create` too.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  # Only to say why a node cannot set a pod up.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: soundstage, namespace: soundstage-sandboxes}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: soundstage}
subjects:
  - {kind: ServiceAccount, name: soundstage, namespace: soundstage}
