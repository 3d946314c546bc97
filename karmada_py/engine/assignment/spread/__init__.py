"""Spread constraints: choosing clusters so that the bounds hold for the final placement."""
