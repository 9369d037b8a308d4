"""The heavy half: labelled runs to signatures, tried on examples that they have not seen."""
