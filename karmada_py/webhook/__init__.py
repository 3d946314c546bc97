"""The mutating webhook that gives new policies our scheduler name. Every replica serves it, leader or not."""
