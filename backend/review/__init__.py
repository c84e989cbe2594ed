"""The change loop: from the head to the checkout, and back."""
