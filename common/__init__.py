"""What every floor needs: errors, settings, the clock, ids and saving values."""
