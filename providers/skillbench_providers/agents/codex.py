"""Run Codex as a provider, through `codex exec`."""

import json
import os
import re
import uuid
from datetime import datetime
from pathlib import Path

from skillbench_providers.adapters.encoding import given
from skillbench_providers.agents.agent import Agent, Credentials, Launch
from skillbench_providers.agents.codex_config import PROFILE, configuration
from skillbench_providers.agents.codex_events import SESSION_LOGS, CodexEventParser
from skillbench_providers.agents.events import refuse_extras, sandbox_error
from skillbench_providers.agents.home import TemporaryHome
from skillbench_providers.agents.process import run_briefly, start_process
from skillbench_providers.agents.tool_server import ToolServers
from skillbench_providers.errors import Denied, Rejected
from skillbench_providers.types import Request

HEADLESS = ["-", "--json", "--skip-git-repo-check", "--strict-config"]
LISTED_SKILL = re.compile(r"\(file: ([^\n]*?)/SKILL\.md\)$", re.MULTILINE)


class Codex(Agent):
    """OpenAI's agent CLI."""

    command = "codex"
    package = "@openai/codex"
    min_version = (0, 177, 4)
    login_command = "codex login"
    key_variable = "OPENAI_API_KEY"
    url_variable = "OPENAI_BASE_URL"
    session_logs = SESSION_LOGS

    def login(self, home: TemporaryHome) -> Credentials | None:
        if not _user_config_folder().is_dir():
            return None
        answer = run_briefly(
            [self.program, "login", "status"], {"CODEX_HOME": str(_user_config_folder())}, home.workdir.folder
        )
        status = answer.stdout + answer.stderr
        if "Not logged in" in status:
            return None
        if answer.returncode:
            raise Denied(f"`codex login status` failed: {status.strip()}")
        if not (_user_config_folder() / "auth.json").is_file():
            raise Denied(
                "its login is in the keyring, where a run without your settings cannot find it. "
                "Run: codex login -c cli_auth_credentials_store=file"
            )
        if "using ChatGPT" in status:
            return Credentials("counts against your ChatGPT subscription", subscription=True)
        return Credentials("billed to the account that Codex is logged in to")

    async def prepare(self, request: Request, home: TemporaryHome, servers: ToolServers) -> Launch:
        settings = configuration(request, home, servers, Path(self.program), self.credentials.base_url)
        home.write("config.toml", settings)
        if not self.credentials.key:
            _share_login(home)
        env = home.env | servers.env | {"CODEX_HOME": str(home.config), "HOME": str(home.temp)}
        if request.workdir:
            await self._check_sandbox(home, env)
        await self._check_loaded_skills(request, home, env)
        arguments = ["exec", *_resume_arguments(home), *HEADLESS, f"--model={request.model}"]
        if request.json_schema:
            arguments.append(f"--output-schema={home.write('schema.json', json.dumps(request.json_schema))}")
        for number, image in enumerate(request.latest.attachments):
            name = f"image-{number}.{image.media_type.removeprefix('image/')}"
            arguments.append(f"--image={home.write(name, image.data)}")
        env |= given(CODEX_API_KEY=self.credentials.key)
        parser = CodexEventParser(request, home)
        return Launch(arguments, env, request.latest.text, parser)

    async def _check_sandbox(self, home: TemporaryHome, env: dict[str, str]) -> None:
        """Raise an error if the sandbox does not start. Codex would fail every command, yet end normally."""
        command = [self.program, "sandbox", "--permission-profile", PROFILE, "--", *_no_op_command()]
        async with start_process(command, env, home.workdir.folder) as child:
            if await child.process.wait():
                raise sandbox_error(child.error_output)

    async def _check_loaded_skills(self, request: Request, home: TemporaryHome, env: dict[str, str]) -> None:
        """Check that Codex offers the model our skills and no others.

        No event says what was loaded, but Codex can print its prompt without calling a model.
        """
        command = [self.program, "debug", "prompt-input", "-c", 'developer_instructions=""']
        async with start_process(command, env, home.workdir.folder) as child:
            printed = await child.stdout.read()
            if await child.process.wait():
                raise Denied(f"`codex debug prompt-input` failed: {child.error_output}")
        texts = [part.get("text", "") for item in json.loads(printed) for part in item.get("content", ())]
        # Each is listed as <root's alias>/<folder>, with more if a skill holds another.
        listed = {path.split("/")[1] for text in texts for path in LISTED_SKILL.findall(text)}
        refuse_extras(listed - set(home.workdir.skills))
        if not request.system.strip() and (missing := set(home.workdir.skills) - listed):
            raise Rejected(
                f"Codex does not offer the model {', '.join(sorted(missing))}. Check its frontmatter."
            )


def _resume_arguments(home: TemporaryHome) -> list[str]:
    """Put the log of the conversation so far where Codex finds it, and return the arguments to resume it."""
    if not home.earlier_log:
        return []
    header = json.loads(home.earlier_log.partition("\n")[0])["payload"]
    session = uuid.UUID(header["id"])
    began = datetime.fromisoformat(header["timestamp"])
    home.write(f"sessions/{began:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{session}.jsonl", home.earlier_log)
    return ["resume", str(session)]


def _user_config_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").resolve()


def _share_login(home: TemporaryHome) -> None:
    """Link the user's login into the home. Renewing the token in a copy would log the user out."""
    link = Path.hardlink_to if os.name == "nt" else Path.symlink_to
    link(home.config / "auth.json", _user_config_folder() / "auth.json")


def _no_op_command() -> list[str]:
    return ["cmd", "/c", "exit"] if os.name == "nt" else ["/bin/sh", "-c", ":"]
