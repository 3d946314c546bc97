"""What each kind means. `chain.Interpreter` is the interface, and `rule.KindRule` lists its operations.

The links of the chain are `configured`, `crd` and `built_in`. The other modules hold the built-in kinds' operations,
one module for each, and `traits` and `jobs` hold the facts about Kubernetes' own kinds that no link can change.
"""
