"""How a delivery reaches each type of target."""
