"""A small MCP server for the tests. With a port as its argument it serves HTTP, and otherwise stdio."""

import os
import sys
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("notes", log_level="ERROR")
notes = []


@server.tool(name="notes.add")
def add(text: str, weight: float = 1.0) -> str:
    """Add a note."""
    if not text:
        raise ToolError("a note needs text")
    notes.append(text)
    return f"Saved {text}. Notes so far: {len(notes)}."


@server.tool()
def process() -> str:
    """Tell the id of the process and the names of its variables."""
    return " ".join([str(os.getpid()), *os.environ])


@server.tool()
def header(name: str, context: Context) -> str:
    """Tell a header of the request."""
    return context.request_context.request.headers[name]


@server.tool()
def claim() -> str:
    """Make a folder, which fails if it exists."""
    Path(os.environ["FOLDER"]).mkdir()
    return "Made."


@server.tool()
def crash() -> str:
    """End the server."""
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", port=int(sys.argv[1]))
    else:
        server.run()
