"""What each call passes through on its way to a tool and back."""
