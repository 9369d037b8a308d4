"""The light half: follows one run on NumPy alone, and turns episodes into named findings."""
