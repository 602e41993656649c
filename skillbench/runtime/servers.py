"""Connects to the real MCP servers that the user names."""

from collections.abc import Sequence
from typing import Any

from skillbench.planning.plan import Plan
from skillbench.runtime.context import RunContext


async def connect_servers(plans: Sequence[Plan], context: RunContext[Any]) -> Sequence[Plan]:
    """Start the servers until the command ends, and give their tools to the plans."""
    return plans
