"""What each channel should read when all is well."""
