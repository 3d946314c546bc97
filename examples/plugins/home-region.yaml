apiVersion: scheduling.karmada-py.io/v1alpha1
kind: OperatorConfig
profiles:
  - plugins:
      score:
        enabled: [{name: HomeRegion, weight: 2}]
    pluginConfig:
      - name: HomeRegion
        type: home_region:HomeRegion
        args:
          regions: {default: asia}
