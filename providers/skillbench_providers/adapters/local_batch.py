"""Generates several answers at once, so that each pass over the model's weights serves them all.

Prompts of different lengths are not padded, since a sliding window or a recurrent layer would count the
padding as text. A batch reads as far as its shortest prompt, and the longer ones are then fed the rest of
their own tokens while the others already write.
"""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import torch
from llguidance import LLMatcher
from transformers import DynamicCache

from skillbench_providers.errors import Rejected

TOKENS_PER_STEP = 32


@dataclass(eq=False)
class Answer:
    """The generation of one reply."""

    prompt: list[int]
    prefix: tuple[int, ...]
    """The start of the prompt that other requests share, which is its system prompt."""
    limit: int
    end_tokens: list[int]
    grammar: LLMatcher | None
    output: list[int] = field(default_factory=list)
    seconds: float = 0.0
    """Its equal share of the time that its batch has taken."""
    error: Exception | None = None
    is_abandoned: bool = False

    @property
    def has_ended(self) -> bool:
        """Whether the model itself ended the reply."""
        return bool(self.output) and self.output[-1] in self.end_tokens

    @property
    def is_finished(self) -> bool:
        """Whether nothing more is to be generated, for any reason."""
        return self.has_ended or len(self.output) == self.limit or self.is_abandoned or self.error is not None

    def required_token(self, position: int, scores: torch.Tensor) -> int | None:
        """Return the token that must come at a position, or None if it is to be sampled."""
        if position < len(self.prompt):
            return self.prompt[position]
        if self.grammar is None or self.is_finished:
            return None
        allowed = torch.frombuffer(bytearray(self.grammar.compute_logit_bias()), dtype=torch.uint8)
        if self.grammar.is_error():
            self.error = Rejected(f"The reply cannot be held to its schema: {self.grammar.get_error()}")
            return None
        return int(scores.masked_fill(allowed[: len(scores)].to(scores.device) == 0, -torch.inf).argmax())

    def record(self, position: int, token: int) -> None:
        """Add a token to the output, unless it belongs to the prompt or the answer was given up."""
        if position < len(self.prompt) or self.is_finished:
            return
        self.output.append(token)
        if self.grammar is not None:
            self.grammar.consume_token(token)


class Batch:
    """Answers with the same prefix, which go through the model together."""

    def __init__(self, answers: list[Answer], prefix_cache: DynamicCache) -> None:
        self.answers = answers
        self._cache = copy.deepcopy(prefix_cache)
        self._rows = dict.fromkeys(answers, 0)
        """Where each answer is in the cache. At first it has one row, which they all share."""
        self._length = min(len(answer.prompt) for answer in answers)

    @property
    def is_finished(self) -> bool:
        return all(answer.is_finished for answer in self.answers)

    def step(self, model: Any, sampling: Mapping[str, object]) -> None:
        """Generate a few more tokens of each answer."""
        end = self._length + TOKENS_PER_STEP
        while self._length < end and (unfinished := [each for each in self.answers if not each.is_finished]):
            self.answers = unfinished
            self._generate(model, sampling, end - self._length)

    def _generate(self, model: Any, sampling: Mapping[str, object], count: int) -> None:
        """Generate `count` tokens, or fewer if an answer finishes and can leave the batch."""
        started = perf_counter()
        self._cache.reorder_cache(torch.tensor([self._rows[answer] for answer in self.answers]))
        self._rows = {answer: row for row, answer in enumerate(self.answers)}
        rows = [(answer.prompt + answer.output)[: self._length] for answer in self.answers]
        inputs = torch.tensor(rows, device=model.device)
        outputs = model.generate(
            inputs,
            attention_mask=torch.ones_like(inputs),
            cache=self._cache,
            use_cache=True,
            max_new_tokens=count,
            logits_processor=[self._steer],
            stopping_criteria=[self._record],
            **sampling,
        )
        self._length = outputs.shape[1]
        share = (perf_counter() - started) / len(self.answers)
        for answer in self.answers:
            answer.seconds += share

    def _steer(self, tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        for answer, row in zip(self.answers, scores, strict=True):
            if (token := answer.required_token(tokens.shape[1], row)) is not None:
                row.fill_(-torch.inf)
                row[token] = 0
        return scores

    def _record(self, tokens: torch.Tensor, scores: object, **_: object) -> torch.Tensor:
        for answer, token in zip(self.answers, tokens[:, -1].tolist(), strict=True):
            answer.record(tokens.shape[1] - 1, token)
        must_stop = any(answer.is_finished for answer in self.answers)
        return torch.full([len(tokens)], must_stop, device=tokens.device)
