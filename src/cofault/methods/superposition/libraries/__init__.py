"""Two ways to hold signatures against rows. Trials at fit time choose between them."""
