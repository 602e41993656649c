"""Generates text with transformers, and holds JSON to its schema with llguidance. Every call blocks."""

import functools
import hashlib
from collections import deque
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import jinja2
import llguidance.hf
import torch
from llguidance import LLMatcher, LLTokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from transformers.utils import cached_file
from transformers.utils.logging import set_tqdm_hook

from skillbench_providers.adapters.encoding import versioned
from skillbench_providers.adapters.local_batch import Answer, Batch
from skillbench_providers.errors import Denied, Rejected, Stopped
from skillbench_providers.types import JsonObject, Message, Reply, Request, ToolResults, Usage, UserMessage

MAX_LENGTH_GAP = 32
"""How many tokens longer or shorter than the first a prompt in a batch may be. Each one costs a pass."""
MAX_PROMPT_TOKENS_AT_ONCE = 8192
"""This bounds the memory of the answers under way. A longer prompt runs alone."""
SAMPLING = {"do_sample": True, "temperature": 0.7, "top_p": 0.9}
SYSTEM_PROMPTS_KEPT = 4
"""One for each arm, the grader and the judge."""
MAX_JSON_STRING_LENGTH = 240
"""In characters, unless the schema says otherwise. Left alone, a small model may never close the quote."""


class LocalModel:
    """A Hugging Face model that is loaded in this process."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._tokenizer, self._model = _load(name)
        self._version = versioned(name, _weights_digest(name))
        self.context: int | None = getattr(
            self._model.config.get_text_config(), "max_position_embeddings", None
        )
        ends = self._model.generation_config.eos_token_id
        self._ends = sorted(
            {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {None}
        )
        # `Answer` looks for these itself, since `generate` would also stop at one in the rest of a prompt.
        self._model.generation_config.eos_token_id = None
        # Greedy runs would all be the same, and the intervals would claim a precision that is not there.
        self._sampling = {} if self._model.generation_config.do_sample else SAMPLING
        # Calls share their system prompt, and on a CPU reading it takes longer than a short answer.
        self._read_once = functools.lru_cache(SYSTEM_PROMPTS_KEPT)(self._read)
        self._waiting: list[Answer] = []
        self._batches: deque[Batch] = deque()

    def begin(self, request: Request) -> Answer:
        """Queue a request. Call `step` until its answer is finished."""
        prompt = self._encode(request.system, request.messages)
        system_only = self._encode(request.system, [UserMessage(text="")])
        answer = Answer(
            prompt=prompt,
            prefix=_common_prefix(prompt[:-1], system_only),
            limit=self._output_limit(prompt, request.max_tokens),
            end_tokens=self._ends,
            grammar=None if request.json_schema is None else self._grammar(request.json_schema),
        )
        self._waiting.append(answer)
        return answer

    def step(self) -> None:
        """Start a new batch if there is room for one, or else go on with the one that has waited longest."""
        self._batches = deque(batch for batch in self._batches if not batch.is_finished)
        answers = self._take_waiting()
        if not answers and not self._batches:
            return
        try:
            if answers:
                batch = Batch(answers, self._read_once(answers[0].prefix))
            else:
                batch = self._batches.popleft()
                answers = batch.answers
            batch.step(self._model, self._sampling)
            self._batches.append(batch)
        except (RuntimeError, ValueError) as error:  # Running out of memory is one of these.
            for answer in answers:
                if not answer.is_finished:
                    answer.error = Rejected(f"{self._name} failed: {error}")

    def reply(self, answer: Answer) -> Reply:
        """Return the reply that a finished answer holds, or raise its error."""
        if answer.error:
            raise answer.error
        written = answer.output[:-1] if answer.has_ended else answer.output
        return Reply(
            text=self._tokenizer.decode(written, skip_special_tokens=True),
            stop="done" if answer.has_ended else "cut",
            usage=Usage(input_tokens=len(answer.prompt), output_tokens=len(answer.output)),
            model=self._version,
            seconds=answer.seconds,
        )

    def interrupt(self) -> None:
        """Stop generating for good, from any thread. It acts at the next layer, even in a long prompt."""

        def stop(*_: object) -> None:
            raise Stopped("The local model was closed.")

        for layer in self._model.modules():
            layer.register_forward_pre_hook(stop)

    def _take_waiting(self) -> list[Answer]:
        """Take the oldest waiting answer and those that can share its batch, as far as there is room."""
        self._waiting = [answer for answer in self._waiting if not answer.is_abandoned]
        held = sum(len(answer.prompt) for batch in self._batches for answer in batch.answers)
        taken: list[Answer] = []
        for answer in self._waiting:
            oldest = self._waiting[0]
            if (
                answer.prefix != oldest.prefix
                or abs(len(answer.prompt) - len(oldest.prompt)) > MAX_LENGTH_GAP
            ):
                continue
            if held and held + len(answer.prompt) > MAX_PROMPT_TOKENS_AT_ONCE:
                break
            held += len(answer.prompt)
            taken.append(answer)
        self._waiting = [answer for answer in self._waiting if answer not in taken]
        return taken

    def _encode(self, system: str, conversation: Sequence[Message]) -> list[int]:
        messages = [{"role": "system", "content": system}] if system else []
        for message in conversation:
            assert not isinstance(message, ToolResults), "a local model is given no tools"
            role = "user" if isinstance(message, UserMessage) else "assistant"
            messages.append({"role": role, "content": message.text})
        try:
            # A model that thought aloud would be graded on its thoughts.
            tokens = self._tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, enable_thinking=False, return_dict=False
            )
        except jinja2.TemplateError as error:
            raise Denied(f"The chat template of {self._name} failed: {error}. Try another model.") from error
        return list(tokens)

    def _output_limit(self, prompt: list[int], max_tokens: int) -> int:
        if self.context is None:
            return max_tokens
        if len(prompt) >= self.context:
            raise Rejected(f"The prompt has {len(prompt):,} tokens, and {self._name} holds {self.context:,}.")
        return min(max_tokens, self.context - len(prompt))

    def _grammar(self, schema: JsonObject) -> LLMatcher:
        # Fixed whitespace, or a small model can write blank lines for ever.
        spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = LLMatcher.grammar_from_json_schema(_bound_strings(schema), spacing)
        return LLMatcher(self._vocabulary, grammar, log_level=0)

    @functools.cached_property
    def _vocabulary(self) -> LLTokenizer:
        size = max(self._model.config.get_text_config().vocab_size, len(self._tokenizer))
        return llguidance.hf.from_tokenizer(self._tokenizer, n_vocab=size, eos_token=self._ends)

    def _read(self, tokens: tuple[int, ...]) -> DynamicCache:
        cache = DynamicCache(config=self._model.config)
        if tokens:
            inputs = torch.tensor([tokens], device=self._model.device)
            mask = torch.ones_like(inputs)
            self._model.generate(inputs, attention_mask=mask, cache=cache, use_cache=True, max_new_tokens=1)
        return cache


def _load(name: str) -> tuple[Any, Any]:
    gpu = torch.accelerator.current_accelerator(check_available=True)
    # The bar for a download is worth seeing, and stays. The bar for reading the weights is noise.
    earlier_hook = set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        if not tokenizer.chat_template:
            raise ValueError("it has no chat template")
        # On a CPU without bfloat16 instructions, float32 reads a prompt over five times as fast.
        model = AutoModelForCausalLM.from_pretrained(
            name, trust_remote_code=False, use_safetensors=True, dtype="auto" if gpu else torch.float32
        )
        return tokenizer, model.to(gpu or "cpu")
    except Exception as error:  # The hub, the file formats and torch each have errors of their own.
        reason = str(error).strip().partition("\n")[0]
        raise Denied(
            f"Cannot load {name}: {reason}\n"
            "Name an instruct model with safetensors weights, by its Hugging Face id or its folder. "
            "For a gated model, set HF_TOKEN."
        ) from error
    finally:
        set_tqdm_hook(earlier_hook)


def _weights_digest(name: str) -> str:
    """Hash the weights of a loaded model, whether they are in a folder or in the hub's cache."""
    folder = Path(cached_file(name, "config.json", local_files_only=True)).parent
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _common_prefix(first: list[int], second: list[int]) -> tuple[int, ...]:
    pairs = zip(first, second, strict=False)
    return tuple(token for token, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _bound_strings(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_bound_strings(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    bound = {"maxLength": MAX_JSON_STRING_LENGTH} if schema.get("type") == "string" else {}
    return bound | {key: _bound_strings(value) for key, value in schema.items()}
