"""What earlier formats stored, in today's terms. No other package knows those formats."""
