"""A solver turns a case and an arm into a transcript. Start with base.py."""

from skillbench.solvers.agent import AgentSolver
from skillbench.solvers.base import Solver
from skillbench.solvers.conversation import ConversationSolver
from skillbench.solvers.dialogue import DialogueSolver
from skillbench_providers.catalog import Model


def solver_for(model: Model) -> Solver:
    """Choose the solver that answers cases on a model."""
    return DialogueSolver(AgentSolver() if model.vendor.agent else ConversationSolver())
