"""A replicated operator on real servers, the faults to put it through, and what must hold afterwards."""
