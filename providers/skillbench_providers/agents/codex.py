"""Codex, through `codex exec`."""

import json
import os
import re
from pathlib import Path

from skillbench_providers.adapters.encoding import given
from skillbench_providers.agents.agent import Account, Agent, Launch
from skillbench_providers.agents.codex_config import PROFILE, configuration
from skillbench_providers.agents.codex_events import CodexTranscript
from skillbench_providers.agents.home import TemporaryHome
from skillbench_providers.agents.process import ask, running
from skillbench_providers.agents.transcript import no_sandbox, refuse_strangers
from skillbench_providers.errors import Denied, Rejected
from skillbench_providers.types import Request

HEADLESS = ["exec", "-", "--json", "--ephemeral", "--skip-git-repo-check", "--strict-config"]
LISTED_SKILL = re.compile(r"\(file: ([^\n]*?)/SKILL\.md\)$", re.MULTILINE)


class Codex(Agent):
    command = "codex"
    package = "@openai/codex"
    oldest = (0, 177, 4)
    login_command = "codex login"
    key_variable = "OPENAI_API_KEY"
    url_variable = "OPENAI_BASE_URL"

    def login(self, room: TemporaryHome) -> Account | None:
        if not _users_folder().is_dir():
            return None
        answer = ask(
            [self.program, "login", "status"], {"CODEX_HOME": str(_users_folder())}, room.workdir.folder
        )
        status = answer.stdout + answer.stderr
        if "Not logged in" in status:
            return None
        if answer.returncode:
            raise Denied(f"`codex login status` failed: {status.strip()}")
        if not (_users_folder() / "auth.json").is_file():
            raise Denied(
                "its login is in the keyring, where a run without your settings cannot find it. "
                "Run: codex login -c cli_auth_credentials_store=file"
            )
        if "using ChatGPT" in status:
            return Account("counts against your ChatGPT subscription", subscription=True)
        return Account("billed to the account that Codex is logged in to")

    async def prepare(self, request: Request, room: TemporaryHome) -> Launch:
        room.write("config.toml", configuration(request, room, Path(self.program), self.account.base_url))
        if not self.account.key:
            _share_login(room)
        env = room.env | {"CODEX_HOME": str(room.config), "HOME": str(room.temp)}
        if request.workdir:
            await self._try_sandbox(room, env)
        await self._inspect_skills(request, room, env)
        arguments = [*HEADLESS, f"--model={request.model}"]
        if request.json_schema:
            arguments.append(f"--output-schema={room.write('schema.json', json.dumps(request.json_schema))}")
        for number, image in enumerate(request.attachments):
            name = f"image-{number}.{image.media_type.removeprefix('image/')}"
            arguments.append(f"--image={room.write(name, image.data)}")
        env |= given(CODEX_API_KEY=self.account.key)
        return Launch(arguments, env, request.prompt, CodexTranscript(room.workdir, request.prompt))

    async def _try_sandbox(self, room: TemporaryHome, env: dict[str, str]) -> None:
        """Without one, Codex fails every command and still ends as if all were well."""
        command = [self.program, "sandbox", "--permission-profile", PROFILE, "--", *_do_nothing()]
        async with running(command, env, room.workdir.folder) as child:
            if await child.process.wait():
                raise no_sandbox(child.complaint)

    async def _inspect_skills(self, request: Request, room: TemporaryHome, env: dict[str, str]) -> None:
        """No event says what was loaded, but Codex can print its prompt without calling a model."""
        command = [self.program, "debug", "prompt-input", "-c", 'developer_instructions=""']
        async with running(command, env, room.workdir.folder) as child:
            printed = await child.stdout.read()
            if await child.process.wait():
                raise Denied(f"`codex debug prompt-input` failed: {child.complaint}")
        texts = [part.get("text", "") for item in json.loads(printed) for part in item.get("content", ())]
        # Each is listed as <root's alias>/<folder>, with more if a skill holds another.
        listed = {path.split("/")[1] for text in texts for path in LISTED_SKILL.findall(text)}
        refuse_strangers(listed - set(room.workdir.skills))
        if not request.system.strip() and (missing := set(room.workdir.skills) - listed):
            raise Rejected(
                f"Codex does not offer the model {', '.join(sorted(missing))}. Check its frontmatter."
            )


def _users_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").resolve()


def _share_login(room: TemporaryHome) -> None:
    """A link and not a copy: renewing a token ends the old one, which would log the user out."""
    link = Path.hardlink_to if os.name == "nt" else Path.symlink_to
    link(room.config / "auth.json", _users_folder() / "auth.json")


def _do_nothing() -> list[str]:
    return ["cmd", "/c", "exit"] if os.name == "nt" else ["/bin/sh", "-c", ":"]
