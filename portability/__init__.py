"""Taking a space out, and bringing it into another server."""
