"""The reads that span all apps."""
