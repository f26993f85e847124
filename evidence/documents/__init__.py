"""What `fetch` shows of each kind of thing. A record's declaration names its reader."""
