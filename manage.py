#!/usr/bin/env python
from testgraph.cli import main

if __name__ == "__main__":
    main()
