# Whoever can make a pod in a `privileged` namespace could take over a node. This admits only pods that are as tight as a
# sandbox's, in every namespace with the label below. It needs Kubernetes 1.30.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: soundstage-sandboxes}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  variables:
    - name: containers
      expression: object.spec.containers + object.spec.?initContainers.orValue([])
  validations:
    - message: a sandbox shares no namespace and no port with its node
      expression: >-
        !object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false) &&
        !object.spec.?hostIPC.orValue(false) && variables.containers.all(c, !has(c.ports))
    - message: a sandbox has only empty volumes, and no Secret
      expression: >-
        object.spec.?volumes.orValue([]).all(v, has(v.emptyDir)) &&
        variables.containers.all(c, !has(c.envFrom) && c.?env.orValue([]).all(e, !e.?valueFrom.?secretKeyRef.hasValue()))
    - message: a sandbox has the runtime's own seccomp, AppArmor and SELinux settings, and one sysctl
      expression: >-
        object.spec.?securityContext.?seccompProfile.?type.orValue('') == 'RuntimeDefault' &&
        !has(object.spec.securityContext.appArmorProfile) && !has(object.spec.securityContext.seLinuxOptions) &&
        object.spec.securityContext.?sysctls.orValue([]).all(s, s.name == 'net.ipv4.ip_unprivileged_port_start') &&
        !object.metadata.?annotations.orValue({}).exists(key, key.contains('apparmor')) &&
        variables.containers.all(c, has(c.securityContext) && !has(c.securityContext.seccompProfile) &&
          !has(c.securityContext.appArmorProfile) && !has(c.securityContext.seLinuxOptions) &&
          c.securityContext.?procMount.orValue('Default') == 'Default')
    - message: a sandbox has no privileges, but for NET_ADMIN in an init container that ends
      expression: >-
        variables.containers.all(c, !c.?securityContext.?privileged.orValue(false) &&
          !c.?securityContext.?allowPrivilegeEscalation.orValue(true) &&
          c.?securityContext.?capabilities.?drop.orValue([]) == ['ALL'] &&
          c.securityContext.capabilities.?add.orValue([]).all(capability, capability == 'NET_ADMIN' &&
            !has(c.restartPolicy) && !object.spec.containers.exists(other, other.name == c.name)))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: soundstage-sandboxes}
spec:
  policyName: soundstage-sandboxes
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels: {soundstage/sandboxes: "true"}
