apiVersion: v1
kind: Namespace
metadata:
  name: soundstage
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: Namespace
metadata:
  name: soundstage-sandboxes
  labels:
    # No other level lets an init container have NET_ADMIN. The next label has policy.yaml forbid the rest.
    pod-security.kubernetes.io/enforce: privileged
    soundstage/sandboxes: "true"
---
# A second fence, where the network plug-in enforces it. A sandbox needs no traffic at all.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: nothing, namespace: soundstage-sandboxes}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
