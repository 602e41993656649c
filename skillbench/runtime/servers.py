"""Connects to the real MCP servers that the user names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from skillbench.core.errors import InputError, Problem
from skillbench.core.options import TrialOptions, listed
from skillbench.planning.plan import Plan
from skillbench.runtime.context import RunContext
from skillbench.runtime.recording import recordings_for
from skillbench.sandbox.server_address import ServerAddress
from skillbench.sandbox.shell import SandboxError

if TYPE_CHECKING:
    from skillbench.sandbox.server_tools import ServerTools


async def connect_servers(plans: Sequence[Plan], context: RunContext[Any]) -> Sequence[Plan]:
    """Give the plans the tools of the `--mcp` servers. A server that fails now costs nothing."""
    options = context.options
    if not isinstance(options, TrialOptions):
        return plans
    addresses = [ServerAddress.parse(option) for option in listed(options.mcp)]
    if len({address.name for address in addresses}) < len(addresses):
        raise InputError(Problem("Two servers have the same name.", "Rename one.", place="--mcp"))
    if options.record_mocks and not addresses:
        raise InputError(
            Problem("There is no server to record.", "Name one with --mcp.", place="--record-mocks")
        )
    with_tools = [plan for plan in plans if plan.solver.offers_tools]
    if not addresses or not with_tools:
        return plans

    servers = tuple([await _connect(address) for address in addresses])
    if options.record_mocks:
        for recording in recordings_for(with_tools, servers):
            context.cleanup.callback(recording.save, context)
    for server in servers:
        context.cleanup.push_async_callback(server.aclose)
    return [replace(plan, servers=servers) if plan in with_tools else plan for plan in plans]


async def _connect(address: ServerAddress) -> "ServerTools":
    """Ask a server for its tools, in a session that ends at once."""
    from skillbench.sandbox.server_session import open_session
    from skillbench.sandbox.server_tools import ServerTools

    try:
        async with open_session(address) as session:
            server = ServerTools(address, await session.list_tools())
    except SandboxError as error:
        raise InputError(Problem(str(error), "Check its command or its URL.", place="--mcp")) from None
    if not server.tools:
        raise InputError(Problem(f"The server {address.name} has no tools.", "Leave it out.", place="--mcp"))
    if len(server.real_names) < len(server.tools):
        message = f"Two tools of {address.name} have names that a model could not tell apart."
        raise InputError(Problem(message, "Rename one in the server.", place="--mcp"))
    return server
