"""What only a person can do. These operations need a browser login, and no token reaches them."""
