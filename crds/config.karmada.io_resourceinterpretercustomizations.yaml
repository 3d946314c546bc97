# Generated from the models in karmada_py/api by hack/generate.py. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceinterpretercustomizations.config.karmada.io
spec:
  group: config.karmada.io
  names:
    categories:
    - karmada-io
    kind: ResourceInterpreterCustomization
    listKind: ResourceInterpreterCustomizationList
    plural: resourceinterpretercustomizations
    shortNames:
    - ric
    singular: resourceinterpretercustomization
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.target.apiVersion
      name: Target-API-Version
      type: string
    - jsonPath: .spec.target.kind
      name: Target-Kind
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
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
        description: Teaches the operator a kind's replicas, health, status and dependencies, with Lua scripts.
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
            description: A kind and its scripts.
            properties:
              customizations:
                description: A script for each operation. An operation without one is left to the other rules for the kind.
                properties:
                  componentResource:
                    description: '`GetComponents(desired)` returns the name, count and needs of each pod template.'
                    properties:
                      luaScript:
                        description: Lua 5.1 source that defines the operation's function.
                        type: string
                    required:
                    - luaScript
                    type: object
                  dependencyInterpretation:
                    description: '`GetDependencies(desired)` returns the objects that `propagateDeps` sends along.'
                    properties:
                      luaScript:
                        description: Lua 5.1 source that defines the operation's function.
                        type: string
                    required:
                    - luaScript
                    type: object
                  healthInterpretation:
                    description: '`InterpretHealth(observed)` returns whether a member''s object is healthy.'
                    properties:
                      luaScript:
                        description: Lua 5.1 source that defines the operation's function.
                        type: string
                    required:
                    - luaScript
                    type: object
                  replicaResource:
                    description: '`GetReplicas(desired)` returns the replica count, and what one replica needs.'
                    properties:
                      luaScript:
                        description: Lua 5.1 source that defines the operation's function.
                        type: string
                    required:
                    - luaScript
                    type: object
                  replicaRevision:
                    description: '`ReviseReplica(desired, replicas)` returns the object with one cluster''s share of the replicas.'
                    properties:
                      luaScript:
                        description: Lua 5.1 source that defines the operation's function.
                        type: string
                    required:
                    - luaScript
                    type: object
                  retention:
                    description: '`Retain(desired, observed)` returns the object with the values that the member keeps.'
                    properties:
                      luaScript:
                        description: Lua 5.1 source that defines the operation's function.
                        type: string
                    required:
                    - luaScript
                    type: object
                  statusAggregation:
                    description: '`AggregateStatus(desired, items)` returns the object with the status that it has on the
                      host.'
                    properties:
                      luaScript:
                        description: Lua 5.1 source that defines the operation's function.
                        type: string
                    required:
                    - luaScript
                    type: object
                  statusReflection:
                    description: '`ReflectStatus(observed)` returns the part of a member''s status that goes to the host.'
                    properties:
                      luaScript:
                        description: Lua 5.1 source that defines the operation's function.
                        type: string
                    required:
                    - luaScript
                    type: object
                type: object
              target:
                description: The kind that the scripts are for.
                properties:
                  apiVersion:
                    description: Its group and version. Another version of the kind needs a customization of its own.
                    minLength: 1
                    type: string
                  kind:
                    description: Its kind.
                    minLength: 1
                    type: string
                required:
                - apiVersion
                - kind
                type: object
            required:
            - target
            - customizations
            type: object
          status:
            description: Whether the scripts work.
            properties:
              conditions:
                description: Ready is False while a script does not compile, fails on an object, or is hidden by another.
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
