"""The reference solution, its error estimate, and what is measured against it."""
