"""Each form of file or frame, opened as tables of named columns. No meaning is given here."""
