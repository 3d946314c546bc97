"""The engine's forms of a cluster (`Member`), a binding (`Request`) and a placement (`Placed`)."""
