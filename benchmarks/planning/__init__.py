"""What to run: methods, settings, suites, and each run's identity."""
