import asyncio
import signal

import pytest

from skillbench.runtime.interrupts import run_until_stopped


def test_a_second_ctrl_c_does_not_break_into_a_step_of_the_loop():
    steps = []

    async def work():
        for number in (1, 2):
            signal.raise_signal(signal.SIGINT)
            steps.append(f"went on after {number}")
            try:
                await asyncio.sleep(10)
            except asyncio.CancelledError:
                steps.append(f"cancelled by {number}")
        raise asyncio.CancelledError

    with pytest.raises(KeyboardInterrupt):
        run_until_stopped(work())
    assert steps == ["went on after 1", "cancelled by 1", "went on after 2", "cancelled by 2"]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_second_ctrl_c_leaves_a_step_that_keeps_the_loop_busy():
    steps = []

    async def work():
        for number in (1, 2):
            signal.raise_signal(signal.SIGINT)
            steps.append(f"went on after {number}")

    with pytest.raises(KeyboardInterrupt):
        run_until_stopped(work())
    assert steps == ["went on after 1"]
