"""What a confined program sees, reaches and may use. `service.py` is the way in."""
