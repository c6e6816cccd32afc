"""Whether a method, a record or a release is what it claims to be."""
