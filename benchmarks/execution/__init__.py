"""Where runs are made: devices, workers, their supervision, and clusters."""
