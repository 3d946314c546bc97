# Generated from the models in karmada_py/api by hack/generate.py. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusteroverridepolicies.policy.karmada.io
spec:
  group: policy.karmada.io
  names:
    categories:
    - karmada-io
    kind: ClusterOverridePolicy
    listKind: ClusterOverridePolicyList
    plural: clusteroverridepolicies
    shortNames:
    - cop
    singular: clusteroverridepolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Changes templates of any namespace, and cluster-scoped ones, on their way to member clusters.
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
            description: Which templates are changed, for which clusters, and how.
            properties:
              overrideRules:
                description: Every rule that selects the cluster applies, in order.
                items:
                  description: Changes for some clusters.
                  properties:
                    overriders:
                      description: The changes. They apply in the order image, command, args, labels, annotations, field,
                        plaintext.
                      properties:
                        annotationsOverrider:
                          description: Changes to annotations.
                          items:
                            description: Changes the object's labels or annotations.
                            properties:
                              operator:
                                description: add sets the keys; replace and remove touch only those that are present.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              value:
                                additionalProperties:
                                  type: string
                                description: The keys and their values.
                                type: object
                            required:
                            - operator
                            - value
                            type: object
                          type: array
                        argsOverrider:
                          description: Changes to arguments.
                          items:
                            description: Changes a container's command or arguments.
                            properties:
                              containerName:
                                description: The container.
                                type: string
                              operator:
                                description: Whether to append the values or take them out.
                                enum:
                                - add
                                - remove
                                type: string
                              value:
                                description: The values.
                                items:
                                  type: string
                                type: array
                            required:
                            - containerName
                            - operator
                            type: object
                          type: array
                        commandOverrider:
                          description: Changes to commands.
                          items:
                            description: Changes a container's command or arguments.
                            properties:
                              containerName:
                                description: The container.
                                type: string
                              operator:
                                description: Whether to append the values or take them out.
                                enum:
                                - add
                                - remove
                                type: string
                              value:
                                description: The values.
                                items:
                                  type: string
                                type: array
                            required:
                            - containerName
                            - operator
                            type: object
                          type: array
                        fieldOverrider:
                          description: Changes to embedded documents.
                          items:
                            description: Patches a JSON or YAML document that is held in a string, such as a file in a ConfigMap.
                            properties:
                              fieldPath:
                                description: A JSON pointer to the string.
                                type: string
                                x-kubernetes-validations:
                                - message: must be a JSON pointer, which starts with '/'
                                  rule: self == '' || self.startsWith('/')
                              json:
                                description: The operations, if the string holds JSON.
                                items:
                                  description: One JSON Patch operation on an embedded document.
                                  properties:
                                    operator:
                                      description: What to do there.
                                      enum:
                                      - add
                                      - remove
                                      - replace
                                      type: string
                                    subPath:
                                      description: A JSON pointer into the document.
                                      type: string
                                      x-kubernetes-validations:
                                      - message: must be a JSON pointer, which starts with '/'
                                        rule: self == '' || self.startsWith('/')
                                    value:
                                      description: The new value, for add and replace.
                                      x-kubernetes-preserve-unknown-fields: true
                                  required:
                                  - subPath
                                  - operator
                                  type: object
                                type: array
                              yaml:
                                description: The operations, if the string holds YAML.
                                items:
                                  description: One JSON Patch operation on an embedded document.
                                  properties:
                                    operator:
                                      description: What to do there.
                                      enum:
                                      - add
                                      - remove
                                      - replace
                                      type: string
                                    subPath:
                                      description: A JSON pointer into the document.
                                      type: string
                                      x-kubernetes-validations:
                                      - message: must be a JSON pointer, which starts with '/'
                                        rule: self == '' || self.startsWith('/')
                                    value:
                                      description: The new value, for add and replace.
                                      x-kubernetes-preserve-unknown-fields: true
                                  required:
                                  - subPath
                                  - operator
                                  type: object
                                type: array
                            required:
                            - fieldPath
                            type: object
                            x-kubernetes-validations:
                            - message: exactly one of json and yaml must be set
                              rule: (has(self.json) && size(self.json) > 0) != (has(self.yaml) && size(self.yaml) > 0)
                          type: array
                        imageOverrider:
                          description: Changes to images.
                          items:
                            description: Changes one part of container images.
                            properties:
                              component:
                                description: The part of `registry/repository:tag` to change.
                                enum:
                                - Registry
                                - Repository
                                - Tag
                                type: string
                              includeInitContainers:
                                description: Change the images of the init containers too. An addition to Karmada's API.
                                type: boolean
                              operator:
                                description: add appends to the part, replace sets it, remove clears it.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              predicate:
                                description: Picks one image. Without it, the images of all containers change.
                                properties:
                                  path:
                                    description: A JSON pointer to the image.
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be a JSON pointer, which starts with '/'
                                      rule: self == '' || self.startsWith('/')
                                required:
                                - path
                                type: object
                              value:
                                description: The text, for add and replace.
                                type: string
                            required:
                            - component
                            - operator
                            type: object
                            x-kubernetes-validations:
                            - message: includeInitContainers cannot be mixed with a predicate, which picks one image
                              rule: '!(has(self.predicate) && has(self.includeInitContainers) && self.includeInitContainers)'
                          type: array
                        labelsOverrider:
                          description: Changes to labels.
                          items:
                            description: Changes the object's labels or annotations.
                            properties:
                              operator:
                                description: add sets the keys; replace and remove touch only those that are present.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              value:
                                additionalProperties:
                                  type: string
                                description: The keys and their values.
                                type: object
                            required:
                            - operator
                            - value
                            type: object
                          type: array
                        plaintext:
                          description: JSON Patch operations.
                          items:
                            description: One JSON Patch operation on the object.
                            properties:
                              operator:
                                description: What to do there.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              path:
                                description: A JSON pointer, such as /spec/replicas.
                                type: string
                              value:
                                description: The new value, for add and replace.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - path
                            - operator
                            type: object
                          type: array
                      type: object
                    targetCluster:
                      description: The clusters. Unset means all.
                      properties:
                        clusterNames:
                          description: Only these clusters. Empty means any.
                          items:
                            type: string
                          type: array
                        exclude:
                          description: Never these clusters.
                          items:
                            type: string
                          type: array
                        fieldSelector:
                          description: Tests of the cluster's provider, region and zones.
                          properties:
                            matchExpressions:
                              description: Tests of `provider`, `region` or `zone`, with In or NotIn. All must pass.
                              items:
                                description: A test of one label or field.
                                properties:
                                  key:
                                    description: The label or field to look at.
                                    type: string
                                  operator:
                                    description: In, NotIn, Exists or DoesNotExist.
                                    type: string
                                  values:
                                    description: What In and NotIn compare with.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              maxItems: 32
                              type: array
                          type: object
                        labelSelector:
                          description: Tests of the cluster's labels.
                          properties:
                            matchExpressions:
                              description: Further tests of labels.
                              items:
                                description: A test of one label.
                                properties:
                                  key:
                                    description: The label or field to look at.
                                    type: string
                                  operator:
                                    description: In, NotIn, Exists or DoesNotExist.
                                    type: string
                                  values:
                                    description: What In and NotIn compare with.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: Labels that must be present with these values.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                      x-kubernetes-validations:
                      - message: a fieldSelector's key must be provider, region or zone, and its operator In or NotIn
                        rule: '!has(self.fieldSelector) || !has(self.fieldSelector.matchExpressions) || self.fieldSelector.matchExpressions.all(e,
                          e.key in [''provider'', ''region'', ''zone''] && e.operator in [''In'', ''NotIn''])'
                  required:
                  - overriders
                  type: object
                maxItems: 4096
                type: array
              overriders:
                description: The older form of a single rule's changes; use `overrideRules`.
                properties:
                  annotationsOverrider:
                    description: Changes to annotations.
                    items:
                      description: Changes the object's labels or annotations.
                      properties:
                        operator:
                          description: add sets the keys; replace and remove touch only those that are present.
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        value:
                          additionalProperties:
                            type: string
                          description: The keys and their values.
                          type: object
                      required:
                      - operator
                      - value
                      type: object
                    type: array
                  argsOverrider:
                    description: Changes to arguments.
                    items:
                      description: Changes a container's command or arguments.
                      properties:
                        containerName:
                          description: The container.
                          type: string
                        operator:
                          description: Whether to append the values or take them out.
                          enum:
                          - add
                          - remove
                          type: string
                        value:
                          description: The values.
                          items:
                            type: string
                          type: array
                      required:
                      - containerName
                      - operator
                      type: object
                    type: array
                  commandOverrider:
                    description: Changes to commands.
                    items:
                      description: Changes a container's command or arguments.
                      properties:
                        containerName:
                          description: The container.
                          type: string
                        operator:
                          description: Whether to append the values or take them out.
                          enum:
                          - add
                          - remove
                          type: string
                        value:
                          description: The values.
                          items:
                            type: string
                          type: array
                      required:
                      - containerName
                      - operator
                      type: object
                    type: array
                  fieldOverrider:
                    description: Changes to embedded documents.
                    items:
                      description: Patches a JSON or YAML document that is held in a string, such as a file in a ConfigMap.
                      properties:
                        fieldPath:
                          description: A JSON pointer to the string.
                          type: string
                          x-kubernetes-validations:
                          - message: must be a JSON pointer, which starts with '/'
                            rule: self == '' || self.startsWith('/')
                        json:
                          description: The operations, if the string holds JSON.
                          items:
                            description: One JSON Patch operation on an embedded document.
                            properties:
                              operator:
                                description: What to do there.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              subPath:
                                description: A JSON pointer into the document.
                                type: string
                                x-kubernetes-validations:
                                - message: must be a JSON pointer, which starts with '/'
                                  rule: self == '' || self.startsWith('/')
                              value:
                                description: The new value, for add and replace.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - subPath
                            - operator
                            type: object
                          type: array
                        yaml:
                          description: The operations, if the string holds YAML.
                          items:
                            description: One JSON Patch operation on an embedded document.
                            properties:
                              operator:
                                description: What to do there.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              subPath:
                                description: A JSON pointer into the document.
                                type: string
                                x-kubernetes-validations:
                                - message: must be a JSON pointer, which starts with '/'
                                  rule: self == '' || self.startsWith('/')
                              value:
                                description: The new value, for add and replace.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - subPath
                            - operator
                            type: object
                          type: array
                      required:
                      - fieldPath
                      type: object
                      x-kubernetes-validations:
                      - message: exactly one of json and yaml must be set
                        rule: (has(self.json) && size(self.json) > 0) != (has(self.yaml) && size(self.yaml) > 0)
                    type: array
                  imageOverrider:
                    description: Changes to images.
                    items:
                      description: Changes one part of container images.
                      properties:
                        component:
                          description: The part of `registry/repository:tag` to change.
                          enum:
                          - Registry
                          - Repository
                          - Tag
                          type: string
                        includeInitContainers:
                          description: Change the images of the init containers too. An addition to Karmada's API.
                          type: boolean
                        operator:
                          description: add appends to the part, replace sets it, remove clears it.
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        predicate:
                          description: Picks one image. Without it, the images of all containers change.
                          properties:
                            path:
                              description: A JSON pointer to the image.
                              type: string
                              x-kubernetes-validations:
                              - message: must be a JSON pointer, which starts with '/'
                                rule: self == '' || self.startsWith('/')
                          required:
                          - path
                          type: object
                        value:
                          description: The text, for add and replace.
                          type: string
                      required:
                      - component
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: includeInitContainers cannot be mixed with a predicate, which picks one image
                        rule: '!(has(self.predicate) && has(self.includeInitContainers) && self.includeInitContainers)'
                    type: array
                  labelsOverrider:
                    description: Changes to labels.
                    items:
                      description: Changes the object's labels or annotations.
                      properties:
                        operator:
                          description: add sets the keys; replace and remove touch only those that are present.
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        value:
                          additionalProperties:
                            type: string
                          description: The keys and their values.
                          type: object
                      required:
                      - operator
                      - value
                      type: object
                    type: array
                  plaintext:
                    description: JSON Patch operations.
                    items:
                      description: One JSON Patch operation on the object.
                      properties:
                        operator:
                          description: What to do there.
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        path:
                          description: A JSON pointer, such as /spec/replicas.
                          type: string
                        value:
                          description: The new value, for add and replace.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - path
                      - operator
                      type: object
                    type: array
                type: object
              resourceSelectors:
                description: A template is selected if any of these matches it. Empty selects every template.
                items:
                  description: Selects templates of one kind, or of every kind.
                  properties:
                    apiVersion:
                      description: The templates' API version, such as apps/v1, or "*" for any.
                      type: string
                    kind:
                      description: The templates' kind, such as Deployment, or "*" for every namespaced kind that does not
                        belong to the host.
                      type: string
                    labelSelector:
                      description: Tests of the templates' labels.
                      properties:
                        matchExpressions:
                          description: Further tests of labels.
                          items:
                            description: A test of one label.
                            properties:
                              key:
                                description: The label or field to look at.
                                type: string
                              operator:
                                description: In, NotIn, Exists or DoesNotExist.
                                type: string
                              values:
                                description: What In and NotIn compare with.
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: Labels that must be present with these values.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    name:
                      description: One template's name. If set, the label selector is not consulted.
                      type: string
                    namespace:
                      description: Their namespace. A namespaced policy selects only in its own.
                      type: string
                  required:
                  - apiVersion
                  - kind
                  type: object
                type: array
              targetCluster:
                description: The older form of a single rule's clusters; use `overrideRules`.
                properties:
                  clusterNames:
                    description: Only these clusters. Empty means any.
                    items:
                      type: string
                    type: array
                  exclude:
                    description: Never these clusters.
                    items:
                      type: string
                    type: array
                  fieldSelector:
                    description: Tests of the cluster's provider, region and zones.
                    properties:
                      matchExpressions:
                        description: Tests of `provider`, `region` or `zone`, with In or NotIn. All must pass.
                        items:
                          description: A test of one label or field.
                          properties:
                            key:
                              description: The label or field to look at.
                              type: string
                            operator:
                              description: In, NotIn, Exists or DoesNotExist.
                              type: string
                            values:
                              description: What In and NotIn compare with.
                              items:
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                        maxItems: 32
                        type: array
                    type: object
                  labelSelector:
                    description: Tests of the cluster's labels.
                    properties:
                      matchExpressions:
                        description: Further tests of labels.
                        items:
                          description: A test of one label.
                          properties:
                            key:
                              description: The label or field to look at.
                              type: string
                            operator:
                              description: In, NotIn, Exists or DoesNotExist.
                              type: string
                            values:
                              description: What In and NotIn compare with.
                              items:
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that must be present with these values.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
                x-kubernetes-validations:
                - message: a fieldSelector's key must be provider, region or zone, and its operator In or NotIn
                  rule: '!has(self.fieldSelector) || !has(self.fieldSelector.matchExpressions) || self.fieldSelector.matchExpressions.all(e,
                    e.key in [''provider'', ''region'', ''zone''] && e.operator in [''In'', ''NotIn''])'
            type: object
            x-kubernetes-validations:
            - message: overrideRules cannot be mixed with the older targetCluster and overriders
              rule: '!(has(self.overrideRules) && size(self.overrideRules) > 0) || !(has(self.targetCluster) || (has(self.overriders)
                && ((has(self.overriders.plaintext) && size(self.overriders.plaintext) > 0) || (has(self.overriders.imageOverrider)
                && size(self.overriders.imageOverrider) > 0) || (has(self.overriders.commandOverrider) && size(self.overriders.commandOverrider)
                > 0) || (has(self.overriders.argsOverrider) && size(self.overriders.argsOverrider) > 0) || (has(self.overriders.labelsOverrider)
                && size(self.overriders.labelsOverrider) > 0) || (has(self.overriders.annotationsOverrider) && size(self.overriders.annotationsOverrider)
                > 0) || (has(self.overriders.fieldOverrider) && size(self.overriders.fieldOverrider) > 0))))'
        required:
        - spec
        type: object
    served: true
    storage: true
