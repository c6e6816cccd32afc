"""Results that were made elsewhere: other code's predictions, and the published rows."""
