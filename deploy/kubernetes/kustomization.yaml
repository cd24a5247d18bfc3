# The daemon in one namespace, and its sandboxes in another. See docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespaces.yaml, rights.yaml, policy.yaml, daemon.yaml]
