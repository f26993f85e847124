"""This app's written-out SQL. `benchmarks/statements.py` measures what the ORM would cost in its place."""

from testgraph.kernel import sql


def deployment_identity() -> str:
    """Every write over MCP reads it."""
    [(identity,)] = sql.select("SELECT identity FROM kernel_deployment")
    return identity
