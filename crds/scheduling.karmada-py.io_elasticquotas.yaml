# Generated from the models in karmada_py/api by hack/generate.py. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: elasticquotas.scheduling.karmada-py.io
spec:
  group: scheduling.karmada-py.io
  names:
    categories:
    - karmada-io
    kind: ElasticQuota
    listKind: ElasticQuotaList
    plural: elasticquotas
    shortNames:
    - eq
    singular: elasticquota
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.parent
      name: Parent
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.used
      name: Used
      type: string
    - jsonPath: .status.runtime
      name: Runtime
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Guarantees some namespaces a share of the fleet, and lets them borrow what others leave idle.
        properties:
          apiVersion:
            description: The API group and version of this object.
            type: string
          kind:
            description: The kind of this object.
            type: string
          metadata:
            type: object
          spec:
            description: A share of the fleet, or of the parent's share.
            properties:
              lend:
                default: true
                description: Let others use the part of the guarantee that is not asked for.
                type: boolean
              max:
                additionalProperties:
                  pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                  x-kubernetes-int-or-string: true
                description: What it may reach by borrowing. Unset means no limit of its own.
                type: object
              min:
                additionalProperties:
                  pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                  x-kubernetes-int-or-string: true
                description: What it is guaranteed. Unset means the sum of its children's guarantees, or 0.
                type: object
              namespaces:
                description: The namespaces whose workloads it covers. Only for a quota without children.
                items:
                  type: string
                type: array
              parent:
                description: The ElasticQuota that this one is a part of. Unset means the whole fleet.
                type: string
              weight:
                additionalProperties:
                  pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                  x-kubernetes-int-or-string: true
                description: Its part of what is idle, relative to its siblings'. With 0 it borrows nothing. Unset means `max`,
                  or else all that its siblings share.
                type: object
            type: object
          status:
            description: How the quota stands.
            properties:
              conditions:
                description: Ready.
                items:
                  description: One aspect of an object's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation of the object that this was worked out from.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one CamelCase word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      description: Which aspect, such as Ready.
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
              observedGeneration:
                description: The generation that this describes.
                format: int64
                type: integer
              request:
                additionalProperties:
                  x-kubernetes-int-or-string: true
                description: The same, with the work that waits.
                type: object
              runtime:
                additionalProperties:
                  x-kubernetes-int-or-string: true
                description: Its share, given what every quota requests now.
                type: object
              used:
                additionalProperties:
                  x-kubernetes-int-or-string: true
                description: What the placed workloads take.
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
